package mixture_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/mixture"
)

// A start's variance comes from each point's nearest centre, so it shows a leaf that was wrongly skipped.
func TestStartsFindTheNearestCentres(t *testing.T) {
	const n, dim = 9001, 2
	points := oracle.Generate("clusters", n, dim, 1)
	oracle.EachISA(func(isa cpu.ISA) {
		start := oracle.Must(mixture.Fit(t.Context(), points.Tree(0), 12, 1e-2, &mixture.Options{Iterations: -1, Ridge: 1e-100}))
		want, centres := 0.0, start.Model.Means()
		for i := range n {
			nearest := math.Inf(1)
			for centre := range slices.Chunk(centres, dim) {
				nearest = min(nearest, floats.Distance(centre, points.Row(i), 2))
			}
			want += nearest * nearest / (n * dim)
		}
		if got := start.Model.Covariances()[0]; math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%v: variance %g, want %g", isa, got, want)
		}
	})
}

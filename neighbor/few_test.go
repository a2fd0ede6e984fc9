package neighbor_test

import (
	"slices"
	"testing"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func TestFewReferencesAreRankedExactly(t *testing.T) {
	const queries, references = 600, 43
	for _, space := range []tree.Space{tree.Euclidean(), tree.Manhattan().Periodic(1, 0, 1), tree.Chebyshev()} {
		for _, shape := range []string{"uniform", "lattice"} {
			q, r := oracle.Generate(shape, queries, 3, 1), oracle.Generate(shape, references, 3, 2)
			q.Space, r.Space = space, space
			c := oracle.Cross(q, r, queries)
			radius := c.Nearest(0, 3)[2].Distance
			for k, maxDistance := range map[int]float64{1: 0, 4: radius, 7: 0} {
				oracle.EachISA(func(isa cpu.ISA) {
					var work traverse.Stats
					found := oracle.Must(neighbor.Nearest(t.Context(), c.Join, k, &neighbor.NearestOptions{Run: traverse.Run{Stats: &work}, MaxDistance: maxDistance}))
					if work.Pairs != queries*references {
						t.Errorf("%+v is not the work of ranking every reference", work)
					}
					for _, query := range append(c.Sample(70), queries-1) {
						want := slices.DeleteFunc(c.Nearest(query, k), func(h oracle.Hit) bool { return maxDistance > 0 && h.Distance >= maxDistance })
						rows, distances := found.Row(query)
						if !slices.EqualFunc(rows, want, func(r int, w oracle.Hit) bool { return r == w.Row }) ||
							!slices.EqualFunc(distances, want, func(d float64, w oracle.Hit) bool { return d == w.Distance }) {
							t.Fatalf("%v, %s, %v, query %d: got %v at %v, want %v", space, shape, isa, query, rows, distances, want)
						}
					}
				})
			}
		}
	}
}

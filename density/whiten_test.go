package density_test

import (
	"math"
	"testing"

	"github.com/dualtree/dualtree/density"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

// Files often mark a missing value by a huge number.
func TestAnOutlierCostsOtherPointsNoDigits(t *testing.T) {
	for _, outlier := range []float64{-1e30, 1e30} {
		points := oracle.Generate("uniform", 100, 2, 1)
		points.Data[0], points.Data[1] = outlier, outlier
		built := points.Tree(0)
		logs := func(h density.Bandwidth) []float64 {
			e := oracle.Must(density.New(t.Context(), built, &density.Options{Bandwidth: h, Exact: true}))
			return oracle.Must(e.LogDensity(t.Context(), tree.All(built), nil))
		}
		got := logs(density.PerAxis{0.1, 0.1})
		for row, want := range logs(density.Scalar(0.1)) {
			if !(math.Abs(got[row]-want) < 1e-12) {
				t.Fatalf("outlier %g, row %d: got %g, want %g", outlier, row, got[row], want)
			}
		}
	}
}

package density

import (
	"math"
	"testing"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

func TestSketchKeepsItsBound(t *testing.T) {
	const eps = 0.01
	flat := oracle.Generate("clusters", 1000, 2, 1)
	round := flat
	round.Space = tree.Sphere(tree.Degrees)
	for _, points := range []oracle.Points{flat, round} {
		for k := range Kernel(len(kernels)) {
			for _, h := range []Bandwidth{Scalar(0.003), Scalar(0.05), Scott} {
				e := oracle.Must(New(t.Context(), points.Tree(0), &Options{Kernel: k, Bandwidth: h, Exact: true}))
				grid := e.Cover(30)
				floor := 1e-5 / (grid[0].Max - grid[0].Min) / (grid[1].Max - grid[1].Min)
				got := oracle.Must(e.Sketch(t.Context(), grid, eps, nil))
				for i, log := range oracle.Must(e.LogDensityOn(t.Context(), grid, nil)) {
					if want := math.Exp(log); !(math.Abs(got[i]-want) <= eps*max(want, floor)) {
						t.Fatalf("%v, bandwidth %v, node %d: got %g, want %g", k, h, i, got[i], want)
					}
				}
			}
		}
	}
}

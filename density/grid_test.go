package density_test

import (
	"errors"
	"math"
	"testing"

	"github.com/dualtree/dualtree/density"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

func TestSketchKeepsItsBound(t *testing.T) {
	const eps = 0.01
	flat := oracle.Generate("clusters", 1000, 2, 1)
	round := flat
	round.Space = tree.Sphere(tree.Degrees)
	for _, points := range []oracle.Points{flat, round} {
		for k := range density.Exponential + 1 {
			for _, h := range []density.Bandwidth{density.Scalar(0.003), density.Scalar(0.05), density.Scott} {
				e := oracle.Must(density.New(t.Context(), points.Tree(0), &density.Options{Kernel: k, Bandwidth: h, Exact: true}))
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

// The grid's coordinates alone are within their limit.
func TestAGridIsRefusedForWhatEvaluatingItTakes(t *testing.T) {
	e := oracle.Must(density.New(t.Context(), oracle.Generate("uniform", 9, 1, 1).Tree(0), nil))
	if _, err := e.LogDensityOn(t.Context(), e.Cover(250_000_000), nil); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

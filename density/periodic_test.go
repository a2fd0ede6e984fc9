package density_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/density"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

func atCorner(space tree.Space) *tree.Tree {
	return oracle.Points{Data: []float64{0.01, 0.02, -0.03, 1.9}, Dim: 2, Space: space}.Tree(0)
}

func TestPeriodicDensitiesIntegrateToOne(t *testing.T) {
	const n = 100
	for k, h := range map[density.Kernel]density.Scalar{density.Gaussian: 0.1, density.Biweight: 0.5} {
		e := oracle.Must(density.New(t.Context(), atCorner(tree.Euclidean().Periodic(1, 2)), &density.Options{Kernel: k, Bandwidth: h}))
		logs := oracle.Must(e.LogDensityOn(t.Context(), density.Grid{{Min: 1.0 / n, Max: 1, N: n}, {Min: 2.0 / n, Max: 2, N: n}}, nil))
		if total := math.Exp(floats.LogSumExp(logs)) * 2 / (n * n); !(math.Abs(total-1) <= 2e-5) {
			t.Errorf("%v integrates to %v", k, total)
		}
		if got := e.Cover(5); !slices.Equal(got, density.Grid{{Max: 1, N: 5}, {Max: 2, N: 5}}) {
			t.Errorf("%v is covered by %v", k, got)
		}
		for i, x := range oracle.Must(e.Sample(100, 1)) {
			if !(x >= 0 && x < float64(1+i%2)) {
				t.Fatalf("%v drew %v on axis %d", k, x, i%2)
			}
		}
	}
}

func TestPeriodicRegression(t *testing.T) {
	points := oracle.Points{Data: []float64{1, 9, 5}, Dim: 1, Space: tree.Euclidean().Periodic(10)}.Tree(0)
	r := oracle.Must(density.NewRegression(t.Context(), points, []float64{2, 4, 100}, 1, &density.Options{Kernel: density.Biweight, Bandwidth: density.Scalar(2)}))
	if got := oracle.Must(r.PredictAt(nil, []float64{20}))[0]; !(math.Abs(got-3) <= 1e-5) {
		t.Errorf("got %v, want 3", got)
	}
}

func TestRefusedSpaces(t *testing.T) {
	box := tree.Euclidean().Periodic(1)
	for _, c := range []struct {
		space     tree.Space
		bandwidth density.Bandwidth
	}{{box, nil}, {box, density.PerAxis{1, 1}}, {tree.Manhattan(), density.PerAxis{1, 1}}, {tree.Chebyshev(), density.Scalar(1)}} {
		if _, err := density.New(t.Context(), atCorner(c.space), &density.Options{Bandwidth: c.bandwidth}); !errors.Is(err, tree.ErrArgument) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

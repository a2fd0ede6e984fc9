package gauss_test

import (
	"errors"
	"math"
	"testing"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

func line(data ...float64) oracle.Points { return oracle.Points{Data: data, Dim: 1} }

// With one reference, no other term can hide the error of the exponential.
func TestEveryTermIsWithinEps(t *testing.T) {
	queries := oracle.Generate("ascending", oracle.Scale(5000), 1, 0).Map(func(x float64, _ int) float64 { return 40 * x * x })
	c := oracle.Cross(queries, line(0), 0)
	oracle.EachISA(func(isa cpu.ISA) {
		for _, eps := range []float64{0, 1e-13, 4e-11, 2e-10, 8e-8, 4e-7, 8e-5, 4e-4, 0.1} {
			for q, got := range oracle.Must(gauss.Sum(t.Context(), c.Join, 1, eps, nil)) {
				if want := c.Sums(q, func(d float64) float64 { return math.Exp(-d / 2) }, nil, 1)[0]; !want.Admits(got, eps) {
					t.Fatalf("%v, eps %g, at %v: got %v, want %+v", isa, eps, queries.Row(q), got, want)
				}
			}
		}
	})
}

func TestKernelIsExactAtBothEnds(t *testing.T) {
	oracle.EachISA(func(isa cpu.ISA) {
		for _, h := range []float64{1e-150, 0.3, 1e150} {
			values := []float64{0, math.MaxFloat64}
			if gauss.Kernel(h).Eval(values); values[0] != 1 || values[1] != 0 {
				t.Errorf("%v, h %g: got %v, want 1 and 0", isa, h, values)
			}
		}
	})
}

func TestLeaveOneOutDoesNotCancel(t *testing.T) {
	for row, got := range oracle.Must(gauss.Sum(t.Context(), tree.Others(line(0, 9).Tree(0)), 1, 1e-6, nil)) {
		if want := math.Exp(-40.5); !(math.Abs(got-want) <= 1e-6*want) {
			t.Errorf("row %d: got %v, want %v", row, got, want)
		}
	}
}

func TestBadBandwidth(t *testing.T) {
	for _, h := range []float64{0, -1, 1e-200, 1e200, math.NaN(), math.Inf(1)} {
		if _, err := gauss.Sum(t.Context(), tree.All(line(0).Tree(0)), h, 0, nil); !errors.Is(err, tree.ErrArgument) {
			t.Errorf("h %g: got %v", h, err)
		}
	}
}

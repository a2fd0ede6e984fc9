package kernel_test

import (
	"errors"
	"math"
	"testing"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func valueAt(k kernel.Kernel, squared float64) float64 {
	values := []float64{squared}
	k.Eval(values)
	return values[0]
}

func TestBuiltinsKeepTheirRelativeAccuracy(t *testing.T) {
	oracle.EachISA(func(isa cpu.ISA) {
		for _, f := range families {
			if f.builtin == nil {
				continue
			}
			if got := valueAt(f.kernel(0.3), 0); got != 1 {
				t.Errorf("%s, %v: K(0) is %v", f.name, isa, got)
			}
			// The squares of these are exact, so no allowance hides an error.
			for _, u := range []float64{0x1p-30, 0.125, 0.5, 0.875, 1 - 0x1p-12, 1 - 0x1p-26, 1, 1.5, 32} {
				if got, want := valueAt(f.kernel(1), u*u), f.formula(u*u); math.Abs(got-want) > 1e-15*max(2, u*u)*want {
					t.Errorf("%s, %v: K(%v) is %v, want %v", f.name, isa, u, got, want)
				}
			}
			for _, h := range []float64{0, -1, math.NaN(), math.Inf(1)} {
				if err := errorOf(kernel.NewField(uniform(3, 2), f.kernel(h), 0, nil)); !errors.Is(err, tree.ErrArgument) {
					t.Errorf("%s: bandwidth %v gave %v", f.name, h, err)
				}
			}
		}
	})
}

func TestTophatCountsWhatASearchWouldFind(t *testing.T) {
	c := oracle.Others(oracle.Generate("decimals", 700, 2, 1), 0)
	for row := range 30 {
		h := math.Sqrt(oracle.Squared(c.Queries.Row(0), c.Queries.Row(1+row))) + 1e-100
		sums := oracle.Must(kernel.Sum(t.Context(), c.Join, kernel.Tophat(h), 0, nil))
		for _, q := range c.Sample(10) {
			if want := len(c.Within(q, h, false)); sums[q] != float64(want) {
				t.Fatalf("h %v, query %d: got %v, want %d", h, q, sums[q], want)
			}
		}
	}
}

func TestMomentsSumTheInsideOfTheSupport(t *testing.T) {
	const n = 3000
	for _, f := range families[1:3] {
		for _, dim := range []int{1, 2, 3, 7, 20} {
			points := oracle.Generate("clusters", n, dim, 1).Map(func(x float64, _ int) float64 { return x + 5e6 })
			p := problem{Case: oracle.Others(points, 0), family: f, h: 0.5 * math.Sqrt(float64(dim)), eps: 1e-10, columns: 2}
			p.weights = oracle.Generate("scales", n, 2, 2).Data
			opts, stats := p.options(0), new(traverse.Stats)
			opts.Stats = stats
			p.check(t, oracle.Must(kernel.Sum(t.Context(), p.Join, f.kernel(p.h), p.eps, opts)), 20)
			if stats.FarToFar == 0 || stats.FarToLocal == 0 || stats.LocalToLocal == 0 {
				t.Errorf("%s in %d dimensions: %+v", f.name, dim, stats)
			}
		}
	}
}

// Moments would cancel here, to an error far above eps.
func TestSumsOnTheRimAreDirect(t *testing.T) {
	near := oracle.Generate("uniform", 500, 1, 1).Map(func(x float64, _ int) float64 { return x * 1e-7 })
	far := near.Map(func(x float64, _ int) float64 { return 1 - 1e-7 - x })
	p := problem{Case: oracle.Cross(near, far, 0), family: families[2], h: 1, eps: 1e-6, columns: 1}
	p.check(t, oracle.Must(kernel.Sum(t.Context(), p.Join, kernel.Biweight(1), p.eps, nil)), 20)
}

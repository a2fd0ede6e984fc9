package cpu_test

import (
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/purego"
)

// unrolledDim also reaches the dimensions up to 8 that have code of their own.
func (x *trial) unrolledDim() int { return x.dim + x.IntN(4) }

func init() {
	comparisons["Mahalanobis"] = func(x *trial) []any {
		n, dim := wholeBlocks(x.n), x.unrolledDim()
		g := purego.Gaussian{Mean: x.values(dim), Factor: x.values(dim * dim), Peak: x.value(), Diagonal: x.IntN(2)}
		for i := range g.Factor {
			if g.Diagonal == 1 && i%(dim+1) != 0 {
				g.Factor[i] = 0
			}
		}
		g.Factor[0] *= []float64{1, 1, 1, 1e200}[x.IntN(4)]
		logs, peaks := room[float64](x, n), x.values(n)
		pick(x, purego.Mahalanobis, cpu.Mahalanobis)(logs, peaks, x.table(n, dim), &g)
		return []any{about{logs, 1e-13, 1e-13}, about{peaks, 1e-13, 1e-13}}
	}
	comparisons["Exponentiate"] = func(x *trial) []any {
		n := wholeBlocks(x.n)
		values, totals := fill(x, n, func() float64 { return x.decay() * 4 * x.squared() }), fill(x, n, x.squared)
		greatest := pick(x, purego.Exponentiate, cpu.Exponentiate)(values, fill(x, n, x.squared), totals, x.polynomial())
		return []any{about{values, 1e-15, 0}, about{totals, 1e-15, 0}, about{[]float64{greatest}, 1e-15, 0}}
	}
	comparisons["Normalize"] = func(x *trial) []any {
		n := wholeBlocks(x.n)
		totals, peaks := fill(x, n, func() float64 { return math.Exp2(min(12*x.squared(), 32)) }), fill(x, n, x.squared)
		sum := pick(x, purego.Normalize, cpu.Normalize)(totals, peaks, fill(x, n, x.squared))
		return []any{totals, about{peaks, 1e-15, 1e-15}, about{[]float64{sum}, 1e-14, 0}}
	}
	comparisons["Moments"] = func(x *trial) []any {
		n, dim, diagonal := wholeBlocks(x.n), x.unrolledDim(), x.IntN(2)
		sums := x.values(1 + dim + dim*dim)
		pick(x, purego.Moments, cpu.Moments)(sums, x.values(n), x.values(n), x.table(n, dim), x.values(dim), diagonal)
		for i := range dim * diagonal {
			clear(sums[1+dim+i*dim:][:i])
		}
		return []any{about{sums, 0, 1e-11}}
	}
}

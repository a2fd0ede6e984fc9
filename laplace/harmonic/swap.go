package harmonic

import (
	"math"
	"math/big"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/purego"
)

// A swap exchanges the x and z axes in the coefficients of one degree n.
//
// Its matrix B has, at [m,l], the coefficient of x^(n+m) in (x+1)^(n+l) (x-1)^(n-l),
// over 2^n. With negative indices folded in, real parts mix only where n+m+l is
// even, and imaginary parts only where it is odd. So it is stored as four dense
// matrices, by the parity of m and then by part.
type swap struct {
	n      int
	blocks []float64
}

// swaps gives each degree's swap for multipoles, and its transpose for local expansions.
var swaps = func() (all [MaxOrder]func() *[2]swap) {
	for n := range all {
		all[n] = sync.OnceValue(func() *[2]swap {
			columns := make([][]float64, n+1)
			for l := range columns {
				columns[l] = swapColumn(n, l)
			}
			return &[2]swap{
				fold(n, func(m, l int) float64 { return columns[l][m] }),
				fold(n, func(m, l int) float64 { return columns[m][l] }),
			}
		})
	}
	return all
}()

// swapColumn returns B[m,l] for m from 0 to n. The recurrence cancels, so it runs in integers.
func swapColumn(n, l int) (column []float64) {
	before, now := new(big.Int), big.NewInt(int64(1-(n-l)%2*2))
	for j := range 2*n + 1 {
		if j >= n {
			value, _ := now.Float64()
			column = append(column, math.Ldexp(value, -n))
		}
		before.Mul(before, big.NewInt(int64(j-1-2*n))).Add(before, new(big.Int).Mul(now, big.NewInt(int64(2*l))))
		before, now = now, before.Quo(before, big.NewInt(int64(j+1)))
	}
	return column
}

func fold(n int, entry func(m, l int) float64) swap {
	half := n/2 + 1
	s := swap{n, make([]float64, 4*half*half)}
	for m := range n + 1 {
		for l := range n + 1 {
			part, weight := (n+m+l)%2, 2.0
			if l == 0 {
				weight = float64(1 - part)
			}
			s.blocks[((m%2*2+part)*half+m/2)*half+l/2] = weight * entry(m, l)
		}
	}
	return s
}

// apply sets dst to src swapped. Both have a column of width values for each part
// of each index, and src has a finite pair of columns to spare.
func (s *swap) apply(dst, src []float64, width int) {
	half := s.n/2 + 1
	for parity := range min(2, s.n+1) {
		odd := (s.n + parity) % 2 // of the indices that feed the real parts
		cpu.Multiply(&purego.Product{
			C:       purego.Matrix{Data: dst, First: 2 * parity * width, Batch: width, Row: 4 * width},
			A:       purego.Matrix{Data: s.blocks, First: 2 * parity * half * half, Batch: half * half, Row: half, Column: 1},
			B:       purego.Matrix{Data: src, First: 2 * odd * width, Batch: (3 - 4*odd) * width, Row: 4 * width},
			Batches: 2, M: (s.n-parity)/2 + 1, K: half, N: width,
		})
	}
}

// Package purego specifies the probes, which between them use every operation.
package purego

import (
	"math"
	"math/bits"
)

// A tape collects results in order.
type tape []uint64

func (t *tape) ints(xs ...int) {
	for _, x := range xs {
		(*t)[0], *t = uint64(x), (*t)[1:]
	}
}

func (t *tape) lanes(n int, f func(i int) float64) {
	for i := range n {
		t.ints(raw(f(i)))
	}
}

func raw(x float64) int    { return int(math.Float64bits(x)) }
func cooked(x int) float64 { return math.Float64frombits(uint64(x)) }

func pick[T any](c bool, a, b T) T {
	if c {
		return a
	}
	return b
}

// Ints does arithmetic and comparisons on x and y, and on x and constants.
func Ints(out []uint64, x, y int) {
	t := tape(out)
	for _, y := range []int{y, 0, -1, 8, 77, -5000, 1 << 31, -1<<40 - 3} {
		t.ints(x+y, x-y, x*y, x&y, min(x, y), max(x, y), y)
		for _, holds := range []bool{x < y, x <= y, x > y, x == y, x != y} {
			t.ints(pick(holds, 1, 2))
		}
	}
	t.ints(x<<5, x>>3, bits.OnesCount(uint(x&255)), x-y, y-x)
}

// Floats does each lane-wise operation on 8 lanes of a, b and c, and on constants.
func Floats(out []uint64, a, b, c []float64, s float64) {
	t := tape(out)
	for _, from := range []func(i int) (x, y, z float64){
		func(i int) (x, y, z float64) { return a[i], b[i], c[i] },
		func(i int) (x, y, z float64) { return 1.5, b[i], s },
		func(i int) (x, y, z float64) { return a[i], -2.5, c[i] },
		func(i int) (x, y, z float64) { return a[i], s, 0.1 },
		func(i int) (x, y, z float64) { return a[i], 3, 0 },
		func(i int) (x, y, z float64) { return 3, b[i], 7 },
		func(i int) (x, y, z float64) { return a[i], a[i], a[i] },
	} {
		for op := range 21 {
			t.lanes(8, func(i int) float64 {
				x, y, z := from(i)
				return [...]float64{
					x + y, x - y, x * y, x / y, min(x, y), max(x, y), math.Sqrt(math.Abs(x * y)),
					math.FMA(x, y, z), math.FMA(-x, y, z),
					cooked(raw(x) + raw(y)), cooked(raw(x) - raw(y)), cooked(raw(x) & raw(y)), cooked((raw(x) | raw(y)) << 3),
					pick(x < y, x, z), pick(x <= y, z, y),
					pick(raw(x) < raw(y), y, 0), pick(raw(x) == raw(y), x, z),
					pick(x < y && y <= b[0], x, z), pick(x < y || y < x, x, z), pick(x <= y && !(x < y), x, z),
					cooked(raw(c[i]) + pick(x < y, 1, 0)),
				}[op]
			})
		}
	}
}

// Overwrite assigns results to each of their own operands.
func Overwrite(out []uint64, a, b, c []float64) {
	t := tape(out)
	for range 3 {
		t.lanes(8, func(i int) float64 { return math.FMA(a[i], b[i], c[i]) })
		t.lanes(8, func(i int) float64 { return pick(a[i] < c[i], b[i], c[i]) })
	}
	t.lanes(8, func(i int) float64 { return math.FMA(a[i], 3, c[i]) })
	t.lanes(16, func(i int) float64 { return a[i^8] })
	t.lanes(16, func(i int) float64 { return math.FMA(a[i^8], 3, a[i^8]) })
}

// Reduce folds 24 lanes of a, and gathers.
func Reduce(out []uint64, a []float64, index []int) (sum float64, first int) {
	t := tape(out)
	var s [8]float64
	least, greatest, total := a[0], a[0], 0
	for i, x := range a[:24] {
		s[i%8] += x
		least, greatest, total = min(least, x), max(greatest, x), total+raw(x)
	}
	sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
	for _, x := range []float64{sum, least, greatest, cooked(total), a[index[0]+1]} {
		t.lanes(8, func(int) float64 { return x })
	}
	t.lanes(16, func(i int) float64 { return a[index[i]] })
	t.lanes(8, func(i int) float64 { return cooked(i + index[1]) })
	t.ints(raw(a[3]))
	return sum, raw(a[0])
}

// Exp2 uses the polynomial 1 + f on 8 lanes.
func Exp2(out, t []float64) {
	for i, x := range t[:8] {
		out[i] = 0
		if x >= -1022 {
			out[i] = math.Ldexp(1+(x-math.Floor(x)), int(math.Floor(x)))
		}
	}
}

// Pack keeps the lanes of a that are under limit in low, and the rest in high.
func Pack(low, high, a []float64, limit float64) (count, set, some int) {
	for i, x := range a[:8] {
		if x < limit {
			low[count] = x
			count, set, some = count+1, set|1<<i, 1
		} else {
			high[1+i-count] = x
		}
	}
	return count, set, some
}

// Inner and Outer are parameters with paths.
type (
	Inner struct {
		Scale float64
		Words []int
	}
	Outer struct {
		Start int
		Value Inner
		Next  *Inner
	}
)

// Loops reads nested parameters and runs each kind of loop.
func Loops(p *Outer, v Outer, n int) (total int, scale float64) {
	for i := p.Start; i < n; i += 2 {
		for j := i; j > 0; j-- {
			total += p.Next.Words[j] * v.Value.Words[i]
		}
	}
	for i := 0; i < len(v.Next.Words); i++ {
		total = 3*total + v.Next.Words[i]
	}
	return total + 3*v.Start + p.Value.Words[0], p.Value.Scale * v.Value.Scale * v.Next.Scale
}

// Crowd keeps 15 integers live, which is all that x86 has.
func Crowd(a []int) (total int) {
	for _, x := range a[:15] {
		total = 2*total + x
	}
	return total
}

package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dualtree/dualtree/purego"
)

// trials runs check many times on each instruction set.
func trials(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	for _, isa := range Available()[1:] {
		t.Run(isa.String(), func(t *testing.T) {
			defer Use(isa)()
			r := rand.New(rand.NewPCG(1, 2))
			for range 100 {
				check(t, r)
			}
		})
	}
}

// floats returns values with many ties.
func floats(r *rand.Rand) []float64 {
	a := make([]float64, 24)
	for i := range a {
		a[i] = []float64{1.5, -2.5, 3, r.NormFloat64(), r.NormFloat64()}[r.IntN(5)]
	}
	return a
}

func sameTape(t *testing.T, got, want func(out []uint64)) {
	t.Helper()
	g, w := make([]uint64, 2500), make([]uint64, 2500)
	got(g)
	want(w)
	for i := range g {
		if g[i] != w[i] {
			t.Fatalf("word %d is %#x, want %#x", i, g[i], w[i])
		}
	}
}

func TestInts(t *testing.T) {
	trials(t, func(t *testing.T, r *rand.Rand) {
		values := []int{0, -1, 77, 1 << 31, -1<<40 - 3, int(r.Uint64()), r.IntN(256)}
		x, y := values[r.IntN(7)], values[r.IntN(7)]
		sameTape(t, func(out []uint64) { Ints(out, x, y) }, func(out []uint64) { purego.Ints(out, x, y) })
	})
}

func TestVectors(t *testing.T) {
	trials(t, func(t *testing.T, r *rand.Rand) {
		a, b, c, s := floats(r), floats(r), floats(r), r.NormFloat64()
		sameTape(t, func(out []uint64) { Floats(out, a, b, c, s) }, func(out []uint64) { purego.Floats(out, a, b, c, s) })
		sameTape(t, func(out []uint64) { Overwrite(out, a, b, c) }, func(out []uint64) { purego.Overwrite(out, a, b, c) })
		index := r.Perm(23)
		taped := func(f func([]uint64, []float64, []int) (float64, int)) func([]uint64) {
			return func(out []uint64) {
				sum, first := f(out[2:], a, index)
				out[0], out[1] = math.Float64bits(sum), uint64(first)
			}
		}
		sameTape(t, taped(Reduce), taped(purego.Reduce))
	})
}

func TestExp2(t *testing.T) {
	trials(t, func(t *testing.T, r *rand.Rand) {
		in := []float64{math.Inf(-1), -1e300, -1022 - 60*r.Float64(), -1022, -1e-20, 0, 1022.99, 2044*r.Float64() - 1022}
		got, want := make([]float64, 8), make([]float64, 8)
		Exp2(got, in)
		purego.Exp2(want, in)
		for i, x := range in {
			allowed := 0x1p-52 * want[i]
			if x < -1022 {
				allowed = 0x1p-1021
			}
			if !(got[i] >= 0 && math.Abs(got[i]-want[i]) <= allowed) {
				t.Fatalf("at %g: got %g, want %g", x, got[i], want[i])
			}
		}
	})
}

func TestPack(t *testing.T) {
	for _, isa := range Available() {
		defer Use(isa)()
		for set := range 256 {
			a := make([]float64, 8)
			for i := range a {
				a[i] = float64((i + 1) * (1 - 2*(set>>i&1)))
			}
			got, want := make([]float64, 20), make([]float64, 20)
			n, bits, some := Pack(got, got[10:], a, 0)
			wantN, _, wantSome := purego.Pack(want, want[10:], a, 0)
			clear(got[n:8]) // These may be clobbered.
			clear(got[19-n : 19])
			if n != wantN || bits != set || some != wantSome || !slices.Equal(got, want) {
				t.Fatalf("%v, lanes %08b: got %d, %08b, %d, %v; want %v", isa, set, n, bits, some, got, want)
			}
		}
	}
}

func TestControl(t *testing.T) {
	trials(t, func(t *testing.T, r *rand.Rand) {
		inner := func(n int) purego.Inner { return purego.Inner{Scale: r.Float64(), Words: r.Perm(n)} }
		long, short := inner(9), inner(r.IntN(4))
		p := &purego.Outer{Start: r.IntN(4), Value: inner(9), Next: &long}
		v, n := purego.Outer{Start: r.Int(), Value: inner(9), Next: &short}, r.IntN(9)
		total, scale := Loops(p, v, n)
		if wantTotal, wantScale := purego.Loops(p, v, n); total != wantTotal || scale != wantScale {
			t.Fatalf("Loops = %d, %g; want %d, %g", total, scale, wantTotal, wantScale)
		}
		if a := r.Perm(15); Crowd(a) != purego.Crowd(a) {
			t.Fatalf("Crowd = %d, want %d", Crowd(a), purego.Crowd(a))
		}
	})
}

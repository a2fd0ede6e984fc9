package hermite

import (
	"fmt"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/purego"
)

// FarToFar adds src, moved to dst's centre, to dst. That is as good as adding
// src's sources to dst, as long as src's order is at least dst's.
func (t *Transform) FarToFar(dst, src *Expansion) error {
	if err := t.check(dst, src); err != nil {
		return err
	}
	in := src.Order
	for axis := range t.dim {
		in[axis] = min(in[axis], dst.Order[axis])
		t.shiftVector(axis, src.Centre[axis]-dst.Centre[axis], int(dst.Order[axis]), 1)
	}
	t.translate(dst.Coefficients, dst.Order, dst.Order, src, in, MaxOrder, -1)
	return nil
}

// LocalToLocal adds src, moved to dst's centre, to dst. That loses nothing, as
// long as dst's order is at least src's.
func (t *Transform) LocalToLocal(dst, src *Expansion) error {
	if err := t.check(dst, src); err != nil {
		return err
	}
	out := dst.Order
	for axis := range t.dim {
		out[axis] = min(out[axis], src.Order[axis])
		t.shiftVector(axis, src.Centre[axis]-dst.Centre[axis], int(src.Order[axis]), -1)
	}
	t.translate(dst.Coefficients, dst.Order, out, src, src.Order, MaxOrder, -1)
	return nil
}

// shiftVector lays out shift^n/n! from the middle of an axis's vector, in a direction.
func (t *Transform) shiftVector(axis int, shift float64, order, direction int) {
	vector, power := &t.vectors[axis], 1.0
	clear(vector[:])
	for n := range order {
		vector[MaxOrder+n*direction] = power
		power *= shift * t.scale * inverses[n]
	}
}

// A Translation is a far-field expansion, the order to truncate it to, and the
// order of the local expansion to make of it.
type Translation struct {
	From       *Expansion
	Far, Local Order
}

// batchSize translations share one call for their Hermite functions.
const batchSize = 32

// FarToLocal adds far-field expansions to a local one.
func (t *Transform) FarToLocal(local *Expansion, translations ...Translation) error {
	if err := t.check(local); err != nil {
		return err
	}
	for i := range translations {
		each := &translations[i]
		if err := t.check(each.From); err != nil {
			return err
		}
		if !t.within(each.Far, each.From) || !t.within(each.Local, local) {
			return fmt.Errorf("%w: orders %v and %v of expansions of orders %v and %v", ErrShape, each.Far, each.Local, each.From.Order, local.Order)
		}
	}
	t.byHalves(local.Coefficients[:local.Order.Size()], 0, len(translations), batchSize, 0, func(dst []float64, start, end int) {
		t.farToLocal(dst, local, translations[start:end])
	})
	return nil
}

func (t *Transform) farToLocal(dst []float64, local *Expansion, translations []Translation) {
	var room [batchSize * MaxDim]float64
	offsets, degrees := room[:padded(len(translations)*t.dim)], 1
	for i := range translations {
		each := &translations[i]
		for axis := range t.dim {
			offsets[i*t.dim+axis] = (local.Centre[axis] - each.From.Centre[axis]) * t.scale
			degrees = max(degrees, int(each.Far[axis]+each.Local[axis])-1)
		}
	}
	table := &t.batch
	table.Stride, table.Count = len(offsets)|lanes, degrees
	table.Data = memory.Resize(table.Data, table.Stride*degrees)
	hermites(table, offsets)
	for i := range translations {
		each := &translations[i]
		for axis := range t.dim {
			vector, at := t.vectors[axis][:each.Far[axis]+each.Local[axis]-1], i*t.dim+axis
			for n := range vector {
				vector[n] = table.Data[at]
				at += table.Stride
			}
		}
		t.translate(dst, local.Order, each.Local, each.From, each.Far, 0, 1)
	}
}

// translate adds to dst, which is laid out for an order, the terms up to out that
// come of src's terms up to in. Along each axis, term i goes to term j with the
// factor vector[origin + j + sign*i].
//
// It takes the last axis first and the one before it last, which lets the first
// product read src in place, and the last write dst in place.
func (t *Transform) translate(dst []float64, layout, out Order, src *Expansion, in Order, origin, sign int) {
	last := t.dim - 1
	width := padded(int(out[last]))
	srcStrides, dstStrides := t.strides(src.Order), t.strides(layout)
	factors := func(axis int) purego.Matrix {
		return purego.Matrix{Data: t.vectors[axis][:], First: origin, Row: 1, Column: sign}
	}
	p := purego.Product{
		A:       purego.Matrix{Data: src.Coefficients, Column: 1},
		B:       purego.Matrix{Data: t.vectors[last][:], First: origin, Row: sign},
		Batches: 1, M: 1, K: int(in[last]), N: int(out[last]),
	}
	if t.dim == 1 {
		p.C.Data, p.Add = dst, 1
		cpu.Multiply(&p)
		return
	}
	slab, room := int(in[last-1])*width, int(in[last-1])*width
	for axis := range last - 1 {
		room *= int(max(in[axis], out[axis]))
	}
	now, next := memory.Resize(t.stages[0], room), memory.Resize(t.stages[1], room)
	t.stages = [2][]float64{now, next}

	p.C, p.A.Row, p.M = purego.Matrix{Data: now, Batch: slab, Row: width}, srcStrides[last-1], int(in[last-1])
	inner := t.eachSlab(&p, &p.A, &p.C, 0, &in, &srcStrides)

	outer := 1
	for axis := range last - 1 {
		inner /= int(in[axis])
		n := inner * slab
		cpu.Multiply(&purego.Product{
			C: purego.Matrix{Data: next, Batch: int(out[axis]) * n, Row: n}, A: factors(axis),
			B:       purego.Matrix{Data: now, Batch: int(in[axis]) * n, Row: n},
			Batches: outer, M: int(out[axis]), K: int(in[axis]), N: n,
		})
		now, next, outer = next, now, outer*int(out[axis])
	}

	p.C, p.A, p.B = purego.Matrix{Data: dst, Row: dstStrides[last-1]}, factors(last-1), purego.Matrix{Data: now, Batch: slab, Row: width}
	p.M, p.K, p.Add = int(out[last-1]), int(in[last-1]), 1
	t.eachSlab(&p, &p.C, &p.B, 0, &out, &dstStrides)
}

// eachSlab runs a product on every matrix of the last two axes, which lie at
// strides in one operand and end to end in another. It returns their number.
func (t *Transform) eachSlab(p *purego.Product, strided, packed *purego.Matrix, axis int, order *Order, strides *[MaxDim]int) (slabs int) {
	if axis >= t.dim-3 {
		if t.dim > 2 {
			p.Batches, strided.Batch = int(order[axis]), strides[axis]
		}
		cpu.Multiply(p)
		packed.First += p.Batches * packed.Batch
		return p.Batches
	}
	first := strided.First
	for i := range int(order[axis]) {
		strided.First = first + i*strides[axis]
		slabs += t.eachSlab(p, strided, packed, axis+1, order, strides)
	}
	return slabs
}

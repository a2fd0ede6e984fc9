package hermite

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/purego"
)

const (
	// chunk is the number of points whose tables are held at once.
	chunk = 128
	// stride is an odd number of blocks, so that columns do not compete for cache sets.
	stride = chunk + lanes
)

// Points holds a column of coordinates for each axis.
type Points [][]float64

// PointsToFar adds weighted sources to a far-field expansion.
func (t *Transform) PointsToFar(far *Expansion, sources Points, weights []float64) error {
	if err := t.check(far); err != nil {
		return err
	}
	return t.form(far, far.Order, sources, weights, true, farSide)
}

// PointsToLocal adds weighted sources to a local expansion's terms, up to an order.
func (t *Transform) PointsToLocal(local *Expansion, order Order, sources Points, weights []float64) error {
	return t.form(local, order, sources, weights, false, localSide)
}

// EvalFar adds to dst a far-field expansion's values at the targets, truncated to an order.
func (t *Transform) EvalFar(dst []float64, far *Expansion, order Order, targets Points) error {
	return t.eval(dst, far, order, targets, false, farSide)
}

// EvalLocal adds to dst a local expansion's values at the targets.
func (t *Transform) EvalLocal(dst []float64, local *Expansion, targets Points) error {
	if err := t.check(local); err != nil {
		return err
	}
	return t.eval(dst, local, local.Order, targets, true, localSide)
}

func (t *Transform) checkPoints(e *Expansion, order Order, points Points, n int) error {
	t = zero.IfNil(t)
	if len(points) != t.dim || slices.ContainsFunc(points, func(column []float64) bool { return len(column) != n }) {
		return fmt.Errorf("%w: points need %d columns of %d values", ErrShape, t.dim, n)
	}
	if err := t.check(e); err != nil || t.within(order, e) {
		return err
	}
	return fmt.Errorf("%w: order %v of an expansion of order %v", ErrShape, order, e.Order)
}

// tabulate fills the tables for the points from start to end, filled out to whole
// blocks. They are the expansion's own points if inside is set.
func (t *Transform) tabulate(e *Expansion, order Order, points Points, start, end int, inside bool, s side) {
	for axis, column := range points {
		table, centre, offset := &t.tables[axis], e.Centre[axis], e.Offset[axis]
		table.Stride, table.Count = stride, int(t.family.used(e, order)[axis])
		scale := t.scale
		if inside {
			scale = t.family.unit(e, axis, s)
		}
		table.Data = memory.Resize(table.Data, MaxOrder*stride)
		t.partial[axis] = memory.Resize(t.partial[axis], MaxOrder*stride)
		x := t.offsets[:memory.Padded(end-start)]
		clear(x[end-start:])
		for i, value := range column[start:end] {
			x[i] = (value - centre - offset) * scale
		}
		if inside {
			t.family.inside(table, x)
		} else {
			t.family.outside(table, x, e, axis, s)
		}
	}
}

func (t *Transform) form(e *Expansion, order Order, sources Points, weights []float64, inside bool, s side) error {
	if err := t.checkPoints(e, order, sources, len(weights)); err != nil {
		return err
	}
	strides := t.strides(e.Order)
	t.byHalves(e.Coefficients[:e.Order.Size()], 0, len(weights), 16*chunk, 0, func(dst []float64, start, end int) {
		for ; start < end; start += chunk {
			n := min(chunk, end-start)
			t.tabulate(e, order, sources, start, start+n, inside, s)
			w := t.values[:memory.Padded(n)]
			clear(w[copy(w, weights[start:start+n]):])
			t.gather(dst, &strides, 0, w)
		}
	})
	return nil
}

// gather adds to dst the sums of weights times every product of the tables from an axis on.
func (t *Transform) gather(dst []float64, strides *[MaxDim]int, axis int, weights []float64) {
	table := &t.tables[axis]
	switch t.dim - axis {
	case 1:
		cpu.Dots(dst, 0, weights, &purego.Columns{Data: memory.Ones[:], Stride: stride, Count: 1}, table)
	case 2:
		cpu.Dots(dst, strides[axis], weights, table, &t.tables[axis+1])
	default:
		scaled := t.partial[axis][:len(weights)]
		for i := range table.Count {
			cpu.Contract(scaled, &purego.Columns{Data: weights, Count: 1}, &purego.Columns{Data: table.Data[i*stride:], Count: 1})
			t.gather(dst[i*strides[axis]:], strides, axis+1, scaled)
		}
	}
}

func (t *Transform) eval(dst []float64, e *Expansion, order Order, targets Points, inside bool, s side) error {
	if err := t.checkPoints(e, order, targets, len(dst)); err != nil {
		return err
	}
	strides := t.strides(e.Order)
	for start := 0; start < len(dst); start += chunk {
		n := min(chunk, len(dst)-start)
		t.tabulate(e, order, targets, start, start+n, inside, s)
		t.scatter(t.values[:memory.Padded(n)], e.Coefficients, &strides, 0)
		floats.Add(dst[start:start+n], t.values[:n])
	}
	return nil
}

// scatter sets dst to the sums of coefficients times every product of the tables from an axis on.
func (t *Transform) scatter(dst, coefficients []float64, strides *[MaxDim]int, axis int) {
	table, last := &t.tables[axis], &t.tables[t.dim-1]
	partial := purego.Columns{Data: t.partial[axis], Stride: stride, Count: table.Count}
	product := purego.Product{
		C:       purego.Matrix{Data: partial.Data, Row: stride},
		A:       purego.Matrix{Data: coefficients, Row: strides[axis], Column: 1},
		B:       purego.Matrix{Data: last.Data, Row: stride},
		Batches: 1, M: table.Count, K: last.Count, N: len(dst),
	}
	switch t.dim - axis {
	case 1:
		product.C.Data, product.M = dst, 1
		cpu.Multiply(&product)
		return
	case 2:
		cpu.Multiply(&product)
	default:
		for i := range table.Count {
			t.scatter(partial.Data[i*stride:][:len(dst)], coefficients[i*strides[axis]:], strides, axis+1)
		}
	}
	cpu.Contract(dst, &partial, table)
}

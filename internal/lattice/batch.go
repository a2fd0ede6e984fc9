package lattice

import (
	"math"
	"slices"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/purego"
)

// A batch is the points of one node of this height.
const (
	batchHeight = 2
	batchSize   = flat.Lanes << batchHeight
)

// A batch is one worker's room for the points in hand.
type batch struct {
	purego.Stencil
	origin          [3]float64  // where the grid starts, as the points see it
	within          [3]interval // points outside are passed over
	positions       [batchSize]int
	planes, places  [batchSize]int64
	centres, values [batchSize]float64
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// newBatch returns a batch for the planes from first up to end.
func (g *grid) newBatch(first, end int) *batch {
	b, planes, columns := batches.Get().(*batch), &g.axes[0], &g.axes[len(g.axes)-1]
	b.Stencil = purego.Stencil{
		Windows: memory.Resize(b.Windows, 3*purego.MaxWindow*batchSize),
		Depth:   planes.window, Height: 1, Width: columns.window, PlaneStride: planes.stride, First: first, End: end,
	}
	if len(g.axes) == 3 {
		b.Height, b.RowStride = g.axes[1].window, g.axes[1].stride
	}
	return b
}

// place sets the stencil for the points from start on, and returns the positions of those that it takes.
func (g *grid) place(b *batch, t *flat.Tree, start int) []int {
	positions := b.choose(t, start)
	b.Planes, b.Places = b.planes[:len(positions)], b.places[:len(positions)]
	clear(b.Places)
	for i := 0; i < len(g.axes) && len(positions) > 0; i++ {
		a, column := &g.axes[i], t.Column(i)
		origin, step, scale := b.origin[i], a.spacing*g.h, g.perCoordinate(a)
		middle, stride := float64(a.window)/2-1, int64(a.stride)
		for j, position := range positions {
			// Keeping what the subtraction loses makes the error that of one cell, however far along it is.
			x := column[position]
			along := x - origin
			taken := x - along
			lost, cell := (x-(along+taken))+(taken-origin), int64(along*scale)
			if b.centres[j] = (math.FMA(-float64(cell), step, along)+lost)*scale + middle; i == 0 {
				b.planes[j] = cell
			} else {
				b.places[j] += cell * stride
			}
		}
		window := b.Windows[2*i/(len(g.axes)-1)*purego.MaxWindow:]
		exponent := -0.5 * math.Log2E * a.spacing * a.spacing / a.variance
		cpu.Bells(window, b.centres[:len(positions)], memory.Padded(a.window), exponent, g.poly)
	}
	return positions
}

func (b *batch) choose(t *flat.Tree, start int) []int {
	node, whole := t.Base[batchHeight]+start/batchSize, true
	for axis, within := range b.within[:t.Points.Count] {
		lo, hi := t.Box(node, axis)
		if hi < within.lo || lo > within.hi {
			return nil
		}
		whole = whole && within.lo <= lo && hi <= within.hi
	}
	positions := b.positions[:min(batchSize, t.Len-start)]
	for i := range positions {
		positions[i] = start + i
	}
	for axis := 0; axis < t.Points.Count && !whole; axis++ {
		column, within := t.Column(axis), b.within[axis]
		positions = slices.DeleteFunc(positions, func(p int) bool { return column[p] < within.lo || column[p] > within.hi })
	}
	return positions
}

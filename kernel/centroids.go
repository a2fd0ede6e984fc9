package kernel

import (
	"sync"
	"sync/atomic"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/tree"
)

// centroids holds each node's mean point under each column of |w|, worked out when
// first needed. They are offsets from the low corner of the node's box, which
// keeps them precise far from the origin.
type centroids struct {
	tree    *tree.Tree
	weights *weights // nil for one column of equal weights
	columns int
	mu      sync.Mutex
	ready   atomic.Bool
	table   []float64
}

func (c *centroids) reset(t *tree.Tree, w *weights) {
	c.tree, c.weights = t, w
	c.ready.Store(false)
}

// of writes a node's centroid under the first column to dst.
func (c *centroids) of(dst []float64, n tree.Node) {
	for axis, offset := range c.offsets(n, 0) {
		lo, _ := c.tree.Box(n, axis)
		dst[axis] = lo + offset
	}
}

func (c *centroids) offsets(n tree.Node, column int) []float64 {
	if !c.ready.Load() {
		c.fill()
	}
	return c.row(n, column)
}

func (c *centroids) row(n tree.Node, column int) []float64 {
	axes := c.tree.Axes()
	return c.table[(slot(c.tree, n)*c.columns+column)*axes:][:axes]
}

func (c *centroids) fill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ready.Load() {
		return
	}
	if c.columns = 1; c.weights != nil {
		c.columns = c.weights.columns
	}
	c.table = memory.Resize(c.table, slots(c.tree)*c.columns*c.tree.Axes())
	for column := range c.columns {
		c.compute(c.tree.Root(), column)
	}
	c.ready.Store(true)
}

func (c *centroids) mass(n tree.Node, column int) float64 {
	if c.weights == nil {
		return float64(c.tree.Count(n))
	}
	return c.weights.mass[int(n)*c.columns+column]
}

func (c *centroids) compute(n tree.Node, col int) {
	offsets, mass := c.row(n, col), c.mass(n, col)
	clear(offsets)
	start, end := c.tree.Span(n)
	if end-start > leafSize {
		left, right := c.tree.Children(n)
		for _, child := range [...]tree.Node{left, right} {
			c.compute(child, col)
			for axis, offset := range c.row(child, col) {
				lo, _ := c.tree.Box(n, axis)
				childLo, _ := c.tree.Box(child, axis)
				offsets[axis] += ratio(c.mass(child, col), mass) * (childLo - lo + offset)
			}
		}
		return
	}
	var shares [leafSize]float64
	for i := range end - start {
		if shares[i] = 1; c.weights != nil {
			shares[i] = column(&c.weights.magnitude, col)[start+i]
		}
		shares[i] = ratio(shares[i], mass)
	}
	for axis := range offsets {
		lo, _ := c.tree.Box(n, axis)
		sum := 0.0
		for i, x := range c.tree.Storage().Column(axis)[start:end] {
			sum += shares[i] * (x - lo)
		}
		offsets[axis] = sum
	}
}

package tree

import (
	"github.com/dualtree/dualtree/internal/zero"
)

// A Node is a subtree. Nodes are numbered from 0 to [Tree.Nodes], so a slice can
// hold a value for each. A node's points have consecutive positions, which are
// the tree's own order for them; [Tree.Row] leads back to the input's. Like indexing a
// slice, a method that takes a node, a position or an axis may panic if it is out of range.
type Node = int64

// Nodes returns a number above every node's.
func (t *Tree) Nodes() int { return zero.IfNil(t).flat.Nodes() }

// Root returns the node that holds every point.
func (t *Tree) Root() Node { return Node(t.flat.Lowest(t.flat.Top, 0)) }

// Children returns the two halves of a node of more than 8 points.
func (t *Tree) Children(n Node) (left, right Node) {
	height, index := t.flat.Place(int(n))
	return Node(t.flat.Base[height-1] + 2*index), Node(t.flat.Lowest(height-1, 2*index+1))
}

// Span returns the positions of a node's points, from start up to end.
func (t *Tree) Span(n Node) (start, end int) { return t.flat.Span(t.flat.Place(int(n))) }

// Count returns the number of points in a node.
func (t *Tree) Count(n Node) int {
	start, end := t.Span(n)
	return end - start
}

// Row returns the input row of the point at a position.
func (t *Tree) Row(position int) int { return int(t.flat.Rows[position]) }

// Axes returns the number of coordinates stored for a point: [Tree.Dim], or 3 on a sphere.
func (t *Tree) Axes() int { return zero.IfNil(t).flat.Points.Count }

// Coordinate returns a stored coordinate of the point at a position.
func (t *Tree) Coordinate(position, axis int) float64 { return t.flat.Column(axis)[position] }

// Box returns the least and greatest coordinate of a node's points along an axis.
func (t *Tree) Box(n Node, axis int) (lo, hi float64) { return t.flat.Box(int(n), axis) }

// SquaredDistance returns the squared distance from the point at position i to
// the point of other at position j, with the same bits as every exact problem.
func (t *Tree) SquaredDistance(i int, other *Tree, j int) (squared float64) {
	metric := &t.flat.Points.Metric
	for axis := range t.Axes() {
		squared = metric.Add(squared, metric.Offset(axis, t.Coordinate(i, axis), other.Coordinate(j, axis)))
	}
	return squared
}

// PointBounds bounds the squared distances from a node's points to p, which is
// in stored coordinates: see [Tree.Embed].
func (t *Tree) PointBounds(n Node, p []float64) (near, far float64) {
	return t.bounds(n, func(axis int) (lo, hi float64) { return p[axis], p[axis] })
}

// NodeBounds bounds the squared distances from a node's points to those of node m of other.
func (t *Tree) NodeBounds(n Node, other *Tree, m Node) (near, far float64) {
	return t.bounds(n, func(axis int) (lo, hi float64) { return other.Box(m, axis) })
}

func (t *Tree) bounds(n Node, box func(axis int) (lo, hi float64)) (near, far float64) {
	metric := &t.flat.Points.Metric
	for axis := range t.Axes() {
		lo, hi := t.Box(n, axis)
		otherLo, otherHi := box(axis)
		least, most := metric.Offsets(axis, lo, hi, otherLo, otherHi)
		near, far = metric.Add(near, least), metric.Add(far, most)
	}
	return near, far
}

package npoint

import (
	"math"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/tree"
)

// masses are a set's weights, arranged for its tree.
type masses struct {
	byRow     []float64 // as given
	at        []float64 // by position, and filled out to whole leaves
	magnitude float64   // the sum of the absolute weights
	// subsets is by node. Unlike formulas in sums of powers, building it up from the
	// children does not cancel.
	subsets []subsets
}

// subsets holds the weight of all of some points' sets of each size.
type subsets [maxSlots + 1]float64

// include adds a point to the points.
func (s *subsets) include(weight float64) {
	s[0] = 1
	for size := maxSlots; size > 0; size-- {
		s[size] += weight * s[size-1]
	}
}

// massesOf takes weights by row, or nil.
func massesOf(t *tree.Tree, weights []float64) *masses {
	m := &masses{byRow: weights, at: make([]float64, t.Len()+leafPoints), subsets: make([]subsets, t.Nodes())}
	for position := range t.Len() {
		if m.at[position] = 1; weights != nil {
			m.at[position] = weights[t.Row(position)]
		}
		m.magnitude += math.Abs(m.at[position])
		m.subsets[position/flat.Lanes].include(m.at[position])
	}
	if t.Len() > 0 {
		m.sumUp(t, t.Root())
	}
	return m
}

// sumUp sets the subsets of a subtree from those of its blocks.
func (m *masses) sumUp(t *tree.Tree, node tree.Node) *subsets {
	sums := &m.subsets[node]
	if t.Count(node) <= flat.Lanes {
		return sums
	}
	left, right := t.Children(node)
	lefts, rights := m.sumUp(t, left), m.sumUp(t, right)
	for i, a := range lefts {
		for j, b := range rights[:len(sums)-i] {
			sums[i+j] += a * b
		}
	}
	return sums
}

package npoint

import (
	"fmt"
	"iter"
	"math"
	"math/big"
	"math/bits"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/tree"
)

// An amount is a number of tuples, and their weight. The number has 192 bits,
// lowest word first: six slots of under 2³¹ points need 186.
type amount struct {
	count  [3]uint64
	weight float64
}

func (a *amount) add(b amount) {
	var carry uint64
	for i, word := range b.count {
		a.count[i], carry = bits.Add64(a.count[i], word, carry)
	}
	a.weight += b.weight
}

func (a *amount) multiply(factor int) {
	var carry uint64
	for i, word := range a.count {
		hi, lo := bits.Mul64(word, uint64(factor))
		a.count[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
}

func (a *amount) divide(divisor int) {
	var rest uint64
	for i := len(a.count) - 1; i >= 0; i-- {
		a.count[i], rest = bits.Div64(rest, a.count[i], uint64(divisor))
	}
}

// value returns an amount as results hold it.
func (c *census) value(a *amount) (count *big.Int, weight float64) {
	count = new(big.Int)
	for i := len(a.count) - 1; i >= 0; i-- {
		count.Lsh(count, 64).Add(count, new(big.Int).SetUint64(a.count[i]))
	}
	if weight = a.weight; c.masses == nil {
		weight, _ = count.Float64()
	}
	return count, weight
}

// A nodeTuple has a node for each slot.
type nodeTuple = [maxSlots]tree.Node

// distinct yields the first slot of each distinct node, and how many slots hold it.
func (c *census) distinct(nodes *nodeTuple) iter.Seq2[int, int] {
	return func(yield func(slot, copies int) bool) {
		var counted [maxSlots]bool
		for slot, t := range c.trees {
			copies := 0
			for other := slot; other < len(c.trees); other++ {
				if !counted[other] && c.trees[other] == t && nodes[other] == nodes[slot] {
					counted[other] = true
					copies++
				}
			}
			if copies > 0 && !yield(slot, copies) {
				return
			}
		}
	}
}

// addAll adds every set that a tuple of nodes stands for.
func (c *census) addAll(sum *amount, nodes *nodeTuple) {
	all := amount{count: [3]uint64{1}, weight: 1}
	for slot, copies := range c.distinct(nodes) {
		c.timesSubsets(&all, slot, nodes[slot], copies)
	}
	sum.add(all)
}

// timesSubsets multiplies an amount by that of a node's subsets of some size.
func (c *census) timesSubsets(a *amount, slot int, node tree.Node, size int) {
	points := c.trees[slot].Count(node)
	if sizes := c.sizes[slot]; sizes != nil {
		points = int(sizes[node])
	}
	for taken := range size {
		a.multiply(max(points-taken, 0))
		a.divide(taken + 1)
	}
	if c.masses != nil {
		a.weight *= c.masses[slot].subsets[node][size]
	}
}

// total returns the amount of all tuples.
func (c *census) total() *amount {
	var roots nodeTuple
	for slot, t := range c.trees {
		if t.Len() == 0 {
			return new(amount)
		}
		roots[slot] = t.Root()
	}
	sum := new(amount)
	c.addAll(sum, &roots)
	return sum
}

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

func newMasses(s Set) (*masses, error) {
	t := s.Tree
	if s.Weights != nil && len(s.Weights) != t.Len() {
		return nil, fmt.Errorf("%w: %d weights for %d points", tree.ErrArgument, len(s.Weights), t.Len())
	}
	for row, w := range s.Weights {
		if math.IsNaN(w) || math.IsInf(w, 0) {
			return nil, &tree.RowError{Row: row, Err: fmt.Errorf("%w: weight %g is not finite", tree.ErrArgument, w)}
		}
	}
	return massesOf(t, s.Weights), nil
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

package npoint

import (
	"iter"
	"math/big"
	"math/bits"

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

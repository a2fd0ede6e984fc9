package npoint

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/excerpt"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/tree"
)

// A leaf's tuples are listed one by one, which wastes work on duplicates. So each pile
// of them becomes one block in a tree of piles, and the loose points get a tree too.

// leastPile is, for each number of slots, the fewest duplicates that repay being a pile.
var leastPile = [maxSlots + 1]int{2: 1024, 3: 32, 4: 12, 5: flat.Lanes, 6: flat.Lanes}

// A portion is a set's piles, or its loose points, as a slot of a census holds them.
type portion struct {
	tree   *tree.Tree
	masses *masses
	sizes  []float64
}

// divide returns censuses that together have the same tuples as c. Of the slots
// that share a set, each of them gives the first few to its piles.
func (c *census) divide(workers int) []*census {
	parts := []*census{c}
	for first, t := range c.trees {
		if slices.Index(c.trees, t) < first {
			continue
		}
		piles, loose := findPiles(t, leastPile[len(c.trees)])
		if len(piles) == 0 {
			continue
		}
		piled, rest := c.portions(first, piles, loose, workers)
		var finer []*census
		for _, part := range parts {
			if part = part.with(t, c.trees, rest); len(loose) > 0 {
				finer = append(finer, part)
			}
			for slot := range c.trees {
				if c.trees[slot] != t {
					continue
				}
				if part = part.with(t, c.trees[:slot+1], piled); len(loose) > 0 || !slices.Contains(part.trees, rest.tree) {
					finer = append(finer, part)
				}
			}
		}
		parts = finer
	}
	return parts
}

// with returns a copy of c that has a portion in each slot where trees has t.
func (c census) with(t *tree.Tree, trees []*tree.Tree, p portion) *census {
	c.trees, c.masses = slices.Clone(c.trees), slices.Clone(c.masses)
	for slot := range trees {
		if trees[slot] != t {
			continue
		}
		if c.trees[slot], c.sizes[slot] = p.tree, p.sizes; c.masses != nil {
			c.masses[slot] = p.masses
		}
	}
	return &c
}

// findPiles returns the positions in each pile of at least so many points, and all the
// others. It notices only those piles that fill a block.
func findPiles(t *tree.Tree, least int) (piles [][]int32, loose []int32) {
	var key []byte
	place := func(position int) []byte {
		key = key[:0]
		for axis := range t.Axes() {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(t.Coordinate(position, axis)))
		}
		return key
	}
	pileAt := map[string]int{}
	for block := range t.Len() / flat.Lanes {
		if !t.Storage().IsPoint(block) {
			continue
		}
		if _, known := pileAt[string(place(block*flat.Lanes))]; !known {
			pileAt[string(key)], piles = len(piles), append(piles, nil)
		}
	}
	if len(piles) == 0 {
		return nil, nil
	}
	for position := range t.Len() {
		if i, ok := pileAt[string(place(position))]; ok {
			piles[i] = append(piles[i], int32(position))
		} else {
			loose = append(loose, int32(position))
		}
	}
	for _, pile := range piles {
		if len(pile) < least {
			loose = append(loose, pile...)
		}
	}
	return slices.DeleteFunc(piles, func(pile []int32) bool { return len(pile) < least }), loose
}

// portions builds the two trees of a slot's set.
func (c *census) portions(slot int, piles [][]int32, loose []int32, workers int) (piled, rest portion) {
	t, pileOf := c.trees[slot], map[int][]int32{} // by the row that stands for it
	var copies []int32
	for _, pile := range piles {
		// Splits are stable and fall between blocks, so these stay one block.
		copies, pileOf[t.Row(int(pile[0]))] = append(copies, slices.Repeat(pile[:1], flat.Lanes)...), pile
	}
	piled.tree, rest.tree = excerpt.Of(t, copies, workers), excerpt.Of(t, loose, workers)
	piled.sizes = make([]float64, piled.tree.Nodes())
	for block := range piles {
		piles[block] = pileOf[piled.tree.Row(block*flat.Lanes)]
		piled.sizes[block] = float64(len(piles[block]))
	}
	piled.tree.Storage().SumUp(piled.sizes, 1)
	if c.masses == nil {
		return piled, rest
	}

	all := c.masses[slot]
	rest.masses = massesOf(rest.tree, all.byRow)
	piled.masses = &masses{subsets: make([]subsets, piled.tree.Nodes())}
	for block, pile := range piles {
		for _, position := range pile {
			piled.masses.subsets[block].include(all.at[position])
		}
	}
	piled.masses.sumUp(piled.tree, piled.tree.Root())
	return piled, rest
}

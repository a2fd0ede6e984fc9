package npoint

import (
	"math"
	"math/bits"

	"github.com/dualtree/dualtree/traverse"
)

// A tupleCounter is the rules for an exact count. In a tuple of leaves it fills the
// slots in turn, and each choice narrows the bit rows of the later slots.
type tupleCounter struct {
	scorer
	linker
	worker *traverse.Worker
	out    []amount

	// work counts bit rows read, or their like in time. It does not depend on which links were kept.
	work  int64
	spend func(work int64)

	// Each slot's leaf, the points of it that may be chosen, and their weights.
	leaves  nodeTuple
	piled   [maxSlots]bool
	choices [maxSlots]bitRow
	weights [maxSlots]*[leafPoints]float64
	scale   rowScale // for the last slot

	grids    []linkGrid
	branches [maxSlots][]branch // by the slot to be filled
}

const (
	scoreWork = 100
	linkWork  = 1000
	stepWork  = 10
	// reportedWork keeps the workers from contending for the budget.
	reportedWork = 1 << 14
)

// A linkGrid has the link from slot i to slot j, for i < j.
type linkGrid [maxSlots][maxSlots]*link

// A branch is a pattern that the choices so far fit, and the points it allows in each slot.
type branch struct {
	links   *linkGrid
	allowed [maxSlots]bitRow
}

func (c *tupleCounter) Score(t *traverse.Tuple) {
	c.work += scoreWork
	c.scorer.Score(t)
	c.reportOver(reportedWork)
}

func (c *tupleCounter) Finish() {
	c.reportOver(0)
	for i, sum := range c.sums {
		c.out[i].add(sum)
	}
}

func (c *tupleCounter) reportOver(least int64) {
	if c.spend != nil && c.work > least {
		c.spend(c.work)
		c.work = 0
	}
}

func (c *tupleCounter) Base(t *traverse.Tuple) {
	if c.load(&t.Nodes); c.masses != nil {
		c.scale.set(c.weights[len(c.trees)-1])
	}
	if len(c.grids) < len(t.Open) {
		c.grids = make([]linkGrid, len(t.Open))
	}
	for open := t.Open; len(open) > 0 && !c.worker.Stopped(); {
		c.trim()
		first, branches := &c.patterns[open[0]], c.branches[0][:0]
		for ; len(open) > 0 && c.patterns[open[0]].group == first.group; open = open[1:] {
			if b := (branch{links: &c.grids[len(branches)]}); c.begin(&b, &c.patterns[open[0]]) {
				branches = append(branches, b)
			}
		}
		c.branches[0] = branches
		count, weight := c.extend(0, branches)
		sum := amount{[3]uint64{count}, weight}
		for slot, copies := range c.distinct(&t.Nodes) {
			if c.piled[slot] {
				c.timesSubsets(&sum, slot, t.Nodes[slot], copies)
			}
		}
		c.sums[first.matcher].add(sum)
	}
}

// unitWeights has a 1 for each point that can stand for a pile.
var unitWeights = [leafPoints]float64{1, 1, 1, 1, 1, 1}

// load readies the slots. A node larger than a leaf is a pile of duplicates too. All of a
// pile's subsets fit alike, so one of them stands for the rest: point i in slot i.
func (c *tupleCounter) load(nodes *nodeTuple) {
	for slot, t := range c.trees {
		leaf := nodes[slot]
		for t.Count(leaf) > leafPoints {
			leaf, _ = t.Children(leaf)
		}
		c.leaves[slot], c.piled[slot] = leaf, leaf != nodes[slot] || c.sizes[slot] != nil
		if c.piled[slot] {
			c.choices[slot], c.weights[slot] = bitRow{1 << slot}, &unitWeights
			continue
		}
		c.choices[slot] = bitRow{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
		if c.masses != nil {
			start, _ := t.Span(leaf)
			c.weights[slot] = (*[leafPoints]float64)(c.masses[slot].at[start:])
		}
	}
}

// begin links a branch's leaves, and reports whether every slot has a point left.
func (c *tupleCounter) begin(b *branch, p *pattern) bool {
	b.allowed = c.choices
	for j, to := range c.trees {
		for i, from := range c.trees[:j] {
			c.work += linkWork
			l := c.link(linkKey{from, to, c.leaves[i], c.leaves[j], p.layout[i][j]}, &c.worker.Stats)
			b.links[i][j] = l
			if !b.allowed[i].intersect(&b.allowed[i], &l.from) || !b.allowed[j].intersect(&b.allowed[j], &l.to) {
				return false
			}
		}
	}
	return true
}

// extend counts the ways to fill a slot and those after it that fit any of the branches.
func (c *tupleCounter) extend(slot int, branches []branch) (count uint64, weight float64) {
	last := len(c.trees) - 1
	if slot == last-1 && len(branches) == 1 {
		b := &branches[0]
		if c.masses != nil {
			c.work += int64(stepWork * b.allowed[slot].count())
			return c.scale.weighEdges(b.links[slot][last], &b.allowed[slot], &b.allowed[last], c.weights[slot])
		}
		c.work += int64(b.allowed[slot].count())
		return countEdges(b.links[slot][last], &b.allowed[slot], &b.allowed[last]), 0
	}
	if slot < last-1 {
		if c.reportOver(reportedWork); c.worker.Stopped() {
			return 0, 0
		}
	}
	var allowed bitRow
	for i := range branches {
		allowed.include(&branches[i].allowed[slot])
	}
	if slot == last {
		if c.masses != nil {
			weight = c.scale.weigh(&allowed)
		}
		return uint64(allowed.count()), weight
	}
	if len(c.branches[slot+1]) < len(branches) {
		c.branches[slot+1] = make([]branch, len(branches))
	}
	c.work += int64(stepWork * len(branches) * allowed.count())
	next := c.branches[slot+1]
	for point := range allowed.members {
		kept := 0
		for i := range branches {
			if branches[i].choose(&next[kept], slot, last, point) {
				kept++
			}
		}
		if kept == 0 {
			continue
		}
		n, w := c.extend(slot+1, next[:kept])
		if count += n; c.masses != nil {
			weight += w * c.weights[slot][point]
		}
	}
	return count, weight
}

// choose sets next to the branch with a point in a slot, and reports whether it can still be completed.
func (b *branch) choose(next *branch, slot, last, point int) bool {
	if !b.allowed[slot].has(point) {
		return false
	}
	next.links = b.links
	for later := slot + 1; later <= last; later++ {
		if !next.allowed[later].intersect(&b.allowed[later], &b.links[slot][later].rows[point]) {
			return false
		}
	}
	return true
}

// countEdges counts a link's bits in the given rows and columns.
func countEdges(l *link, rows, columns *bitRow) uint64 {
	n, a, b, c, d := 0, columns[0], columns[1], columns[2], columns[3]
	for w, word := range rows {
		part := (*[wordBits]bitRow)(l.rows[w*wordBits:])
		for ; word != 0; word &= word - 1 {
			r := &part[bits.TrailingZeros64(word)%wordBits]
			n += bits.OnesCount64(r[0]&a) + bits.OnesCount64(r[1]&b) + bits.OnesCount64(r[2]&c) + bits.OnesCount64(r[3]&d)
		}
	}
	return uint64(n)
}

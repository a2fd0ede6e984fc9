package kernel

import (
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
)

// A method is a way to sum a leaf directly.
type method struct {
	tiled bool // quicker for a pair than visits, but reaches more pairs
	whole bool // takes every block, and so spends nothing on bounds
}

// fewQueries would leave most of a tile empty.
const fewQueries = 3

// fewReferences reports whether they take less time to sum than to bound.
func (f *Field) fewReferences() bool { return f.references.Len() <= min(64*f.references.Axes(), 512) }

// Costs are for one query, in units of its part of a tile.
const (
	// visitCost is for a block that is swept for, and blockCost for one that is just taken.
	visitCost, blockCost = 5, 3.5
	// boundCost and sweepCost are for ruling out a group, with tiles and with visits.
	boundCost, sweepCost = 0.4, 0.25
	// cheapQuery is too little to be worth weighing further.
	cheapQuery = 32
)

// cheapest guesses a leaf's best method from a few of its queries and groups.
func (s *summer) cheapest() method {
	const samples = 4
	l, t := &s.leaf, &s.tiling
	if s.fewReferences() {
		return method{tiled: l.n >= fewQueries, whole: true}
	}
	if l.n < fewQueries {
		return method{whole: len(t.groups) > 32 && s.visitsCost(0, s.sample(12)) > blockCost*leafBlocks*float64(len(t.sampled))}
	}
	groups := s.sample(64)
	filling, scale := float64(l.stride)/float64(l.n), float64(len(t.groups))/groups
	var visits, some, all float64
	for sample := range samples {
		query := (2*sample + 1) * l.n / (2 * samples)
		s.aimAtBlock(query / flat.Lanes)
		some, all = some+(s.reached(s.limit(query, query+1)/4)+boundCost*groups)*filling, all+leafBlocks*groups*filling
		if some*scale < cheapQuery*float64(sample+1) {
			return method{tiled: true}
		}
		if visits += s.visitsCost(query, groups); visits > 2*some {
			break
		}
	}
	tiled := min(some, all) < visits
	return method{tiled: tiled, whole: tiled && all < some}
}

// sample picks up to some of the groups, and returns how many.
func (s *summer) sample(most int) float64 {
	t := &s.tiling
	t.sampled = t.sampled[:0]
	for i, step := 0, len(t.groups)/most+1; i < len(t.groups); i += step {
		t.sampled = append(t.sampled, t.groups[i])
	}
	return float64(len(t.sampled))
}

func (s *summer) visitsCost(query int, groups float64) float64 {
	s.aimAtQuery(query)
	return s.reached(s.limit(query, query+1)/float64(len(s.tiling.groups)*leafBlocks))*visitCost + sweepCost*groups
}

// reached counts the sampled blocks that could add over least to a sum within the corners.
func (s *summer) reached(least float64) float64 {
	t := &s.tiling
	t.bounds, t.picked = memory.Resize(t.bounds, len(t.sampled)*leafBlocks), memory.Resize(t.picked, len(t.sampled)*leafBlocks)
	s.bound(t.bounds, t.sampled)
	n, _ := cpu.Pick(t.picked, t.sampled, t.bounds, s.weights.shares, least, math.Inf(1))
	return float64(n)
}

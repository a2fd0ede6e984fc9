package kernel

import (
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
)

// A method is a way to sum a leaf directly. Each is quicker for a pair than the one
// before it, but reaches more pairs.
type method int

const (
	byVisits method = iota
	bySomeTiles
	byAllTiles
)

// Costs are for one query, in units of its part of a tile.
const (
	visitCost = 5
	// boundCost and sweepCost are for ruling out a group, with tiles and with visits.
	boundCost, sweepCost = 0.4, 0.25
	// cheapQuery is too little to be worth weighing further.
	cheapQuery = 32
)

// cheapest guesses a leaf's best method from a few of its queries and groups.
func (s *summer) cheapest() method {
	const samples, mostGroups = 4, 64
	l, t := &s.leaf, &s.tiling
	if l.n < 3 {
		return byVisits
	}
	step := len(t.groups)/mostGroups + 1
	t.sampled = t.sampled[:0]
	for i := 0; i < len(t.groups); i += step {
		t.sampled = append(t.sampled, t.groups[i])
	}
	groups, filling := float64(len(t.sampled)), float64(l.stride)/float64(l.n)
	var visits, some, all float64
	for sample := range samples {
		query := (2*sample + 1) * l.n / (2 * samples)
		limit := s.limit(query, query+1)
		s.aimAtBlock(query / flat.Lanes)
		some, all = some+(s.reached(limit/4)+boundCost*groups)*filling, all+leafBlocks*groups*filling
		if some*float64(step) < cheapQuery*float64(sample+1) {
			return bySomeTiles
		}
		s.aimAtQuery(query)
		if visits += s.reached(limit/float64(len(t.groups)*leafBlocks))*visitCost + sweepCost*groups; visits > 2*some {
			break
		}
	}
	switch min(visits, some, all) {
	case visits:
		return byVisits
	case some:
		return bySomeTiles
	}
	return byAllTiles
}

// reached counts the sampled blocks that could add over least to a sum within the corners.
func (s *summer) reached(least float64) float64 {
	t := &s.tiling
	t.bounds, t.picked = memory.Resize(t.bounds, len(t.sampled)*leafBlocks), memory.Resize(t.picked, len(t.sampled)*leafBlocks)
	s.bound(t.bounds, t.sampled)
	n, _ := cpu.Pick(t.picked, t.sampled, t.bounds, s.weights.shares, least, math.Inf(1))
	return float64(n)
}

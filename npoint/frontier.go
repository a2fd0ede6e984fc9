package npoint

import (
	"context"

	"github.com/dualtree/dualtree/traverse"
)

// A surveyor is the rules that list the undecided tuples of nodes.
type surveyor struct {
	scorer
	frontier *frontier
}

func (s *surveyor) Base(t *traverse.Tuple) {
	// Slots are drawn independently, so a set comes up once in each order of its node's copies.
	mass := 1.0
	for slot, copies := range s.distinct(&t.Nodes) {
		weight := float64(s.trees[slot].Count(t.Nodes[slot]))
		if s.masses != nil {
			weight = s.masses[slot].subsets[t.Nodes[slot]][1]
		}
		for i := range copies {
			mass *= weight / float64(i+1)
		}
	}
	if f := s.frontier; mass > 0 {
		f.strata, f.undecided = append(f.strata, stratum{t.Nodes, mass}), f.undecided+mass
	}
}

func (s *surveyor) Finish() { _, s.frontier.settled = s.value(&s.sums[0]) }

// A frontier is where a traversal stands at some size of leaf.
type frontier struct {
	leaf      int
	strata    []stratum
	settled   float64 // the weight known to fit
	undecided float64 // the mass of the strata
}

// A stratum is a tuple of nodes, and the weight of the sets that its draws stand for.
type stratum struct {
	nodes nodeTuple
	mass  float64
}

// refine halves the frontier's leaves while that cannot make more strata than most.
func (s *sampler) refine(ctx context.Context, most int64) error {
	const maxStrata, leastLeaf = 1 << 20, 8
	if s.leaf == 0 {
		for _, t := range s.trees {
			s.leaf = max(s.leaf, t.Len(), 2*leastLeaf)
		}
	}
	for s.leaf > leastLeaf && int64(len(s.strata))<<len(s.trees) <= min(most, maxStrata) {
		s.frontier = frontier{leaf: s.leaf - s.leaf/2, strata: s.strata[:0]}
		// One worker keeps the strata in a fixed order.
		err := s.walk(ctx, s.leaf, traverse.Run{Workers: 1, Stats: s.run.Stats}, func(*traverse.Worker) traverse.TupleRules {
			return &surveyor{s.scorer(), &s.frontier}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

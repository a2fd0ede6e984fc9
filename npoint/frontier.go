package npoint

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/traverse"
)

// A surveyor is the rules that list the undecided tuples of nodes.
type surveyor struct {
	scorer
	found frontier
	stats traverse.Stats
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
	if f := &s.found; mass > 0 {
		f.strata, f.shares = append(f.strata, t.Nodes), append(f.shares, mass)
	}
}

// A frontier is where a traversal stands at some size of leaf.
type frontier struct {
	leaf int
	// A stratum is a tuple of nodes. Its share is the weight of the sets that its draws stand for.
	strata    []nodeTuple
	shares    []float64
	settled   float64 // the weight known to fit
	undecided float64 // the sum of the shares
}

// refine halves the frontier's leaves while that cannot make more strata than most.
func (s *sampler) refine(ctx context.Context, most int64) error {
	const maxStrata, grain = 1 << 20, 64
	for s.leaf > flat.Lanes && int64(len(s.strata))<<len(s.trees) <= min(most, maxStrata) {
		// Each piece has one worker, which keeps the strata in a fixed order.
		next, pieces := frontier{leaf: s.leaf - s.leaf/2, settled: s.settled}, make([]surveyor, (len(s.strata)+grain-1)/grain)
		err := parallel.For(ctx, s.run.Workers, len(s.strata), grain, func(start, end int) {
			piece := &pieces[start/grain]
			piece.scorer = s.scorer()
			// Only ctx can end it early, which For reports.
			_ = s.walk(ctx, s.strata[start:end], next.leaf, traverse.Run{Workers: 1, Stats: &piece.stats},
				func(*traverse.Worker) traverse.TupleRules { return piece })
		})
		if err != nil {
			return err
		}
		for _, piece := range pieces {
			_, settled := s.value(&piece.sums[0])
			next.settled += settled
			next.strata, next.shares = append(next.strata, piece.found.strata...), append(next.shares, piece.found.shares...)
			s.run.Stats.Add(&piece.stats)
		}
		next.undecided = floats.Sum(next.shares)
		s.frontier = next
	}
	return nil
}

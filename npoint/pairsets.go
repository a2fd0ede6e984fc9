package npoint

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// maxPairWeight keeps every sum of products finite.
const maxPairWeight = 1e140

// A pairSet is one side of a pair count.
type pairSet struct {
	*tree.Tree
	// weights is by position and sums by node. Both are nil in a count without weights.
	weights, sums []float64
	// total is the weight of the points, and within that of the pairs among them.
	total, within float64
}

// newPairSet takes weights by row, or nil.
func newPairSet(t *tree.Tree, weights []float64) *pairSet {
	n := float64(t.Len())
	if weights == nil {
		return &pairSet{Tree: t, total: n, within: n * max(n-1, 0) / 2}
	}
	s := &pairSet{Tree: t, weights: make([]float64, t.Len()), sums: make([]float64, t.Nodes())}
	for i := range s.weights {
		w := weights[t.Row(i)]
		s.weights[i] = w
		s.sums[i/purego.Lanes] += w
		s.within += w * s.total
		s.total += w
	}
	t.Storage().SumUp(s.sums, 1)
	return s
}

// pairWeight is the weight of all the pairs of two sets.
func (s *pairSet) pairWeight(other *pairSet) float64 {
	if s == other {
		return s.within
	}
	return s.total * other.total
}

// A pairSide is what the caller says about one side.
type pairSide struct {
	tree    *tree.Tree
	prefix  string // of its options' names
	weights []float64
	regions []int
	// regionCount is one past the highest label, once checked.
	regionCount int
}

func (s *pairSide) check(weighted, labelled bool) error {
	n := s.tree.Len()
	if weighted && s.weights == nil {
		s.weights = slices.Repeat([]float64{1}, n)
	}
	if weighted && len(s.weights) != n {
		return fmt.Errorf("%w: %sWeights has %d values for %d points", tree.ErrArgument, s.prefix, len(s.weights), n)
	}
	if labelled && len(s.regions) != n {
		return fmt.Errorf("%w: %sRegions has %d labels for %d points", tree.ErrArgument, s.prefix, len(s.regions), n)
	}
	for row, w := range s.weights {
		if !(math.Abs(w) <= maxPairWeight) {
			return &tree.RowError{Row: row, Err: fmt.Errorf("%w: %sWeights has %g, not within ±%g", tree.ErrArgument, s.prefix, w, maxPairWeight)}
		}
	}
	for row, region := range s.regions {
		if region < 0 || region >= MaxRegions {
			return &tree.RowError{Row: row, Err: fmt.Errorf("%w: %sRegions has %d, not from 0 to %d", tree.ErrArgument, s.prefix, region, MaxRegions-1)}
		}
		s.regionCount = max(s.regionCount, region+1)
	}
	return nil
}

// count returns all the pairs of a join, and those of each region.
func (b *pairBins) count(ctx context.Context, join tree.Join, opts *PairOptions) (all Histogram, regions []Histogram, err error) {
	var o PairOptions
	if opts != nil {
		o = *opts
	}
	references := &pairSide{join.References(), "", o.Weights, o.Regions, 0}
	queries := &pairSide{join.Queries(), "Query", o.QueryWeights, o.QueryRegions, 0}
	if queries.tree == references.tree {
		if o.QueryWeights != nil || o.QueryRegions != nil {
			return all, nil, fmt.Errorf("%w: a tree joined with itself takes no QueryWeights or QueryRegions", tree.ErrArgument)
		}
		queries = references
	}
	if ctx == nil {
		return all, nil, fmt.Errorf("%w: nil context", tree.ErrArgument)
	}
	weighted, labelled := o.Weights != nil || o.QueryWeights != nil, o.Regions != nil || o.QueryRegions != nil
	for _, side := range slices.Compact([]*pairSide{references, queries}) {
		if err := side.check(weighted, labelled); err != nil {
			return all, nil, err
		}
	}
	job := &pairJob{bins: b, stats: o.Stats}
	if labelled {
		return job.byRegion(ctx, queries, references, o.Run)
	}
	r := newPairSet(references.tree, references.weights)
	q := r
	if queries != references {
		q = newPairSet(queries.tree, queries.weights)
	}
	all = b.histogram()
	all.Total = q.pairWeight(r)
	err = job.add(ctx, q, r, o.Run, &all)
	return all, nil, err
}

func (b *pairBins) histogram() Histogram {
	return Histogram{Counts: make([]int64, b.size()), Weights: make([]float64, b.size())}
}

package kernel

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dualtree/dualtree/tree"
)

// PastCeiling stands for a sum that was shown to be above its ceiling. No true sum
// comes near it. As a lower bound, it makes all the work that is left affordable to skip.
const PastCeiling = 1e250

// An interest is the range in which each query's sum matters. Either end may be nil.
type interest struct{ floors, ceilings []float64 }

func (in interest) check(queries, columns int) error {
	if in.ceilings != nil && columns > 1 {
		return fmt.Errorf("%w: ceilings take one column of weights, not %d", tree.ErrArgument, columns)
	}
	return cmp.Or(checkLevels("floor", in.floors, queries), checkLevels("ceiling", in.ceilings, queries))
}

func checkLevels(name string, levels []float64, queries int) error {
	if levels != nil && len(levels) != queries {
		return fmt.Errorf("%w: %d %ss for %d queries", tree.ErrArgument, len(levels), name, queries)
	}
	for row, level := range levels {
		if !(level >= 0 && level <= 1e200) {
			return &tree.RowError{Row: row, Err: fmt.Errorf("%w: %s %g is not from 0 to 1e200", tree.ErrArgument, name, level)}
		}
	}
	return nil
}

func (s *summer) leafRows() []int64 { return s.join.Queries().Storage().Rows[s.leaf.start:][:s.leaf.n] }

// ceiling returns what a lower bound must pass, to show that a query's sum is above
// its ceiling: the bound may be a floor, or made of inexact or underflowed terms.
func (s *summer) ceiling(row int64) float64 {
	level := max(s.ceilings[row]*(1+2*s.profile.Inexact+rounding), 1e-130)
	if s.floors != nil {
		return max(level, s.floors[row])
	}
	return level
}

// applyInterest lets a leaf's floors stand in for lower bounds, and notes its highest ceiling.
func (s seeder) applyInterest(accounts []account) {
	rows := s.leafRows()
	if s.ceilings != nil {
		s.passCeilings()
		for i, row := range rows {
			if s.job.values.Data[s.leaf.start+i] != PastCeiling {
				accounts[0].ceiling = max(accounts[0].ceiling, s.ceiling(row))
			}
		}
	}
	for c := range accounts {
		least, seeds := math.MaxFloat64, column(&s.job.values, c)[s.leaf.start:]
		for i, row := range rows {
			if s.floors != nil {
				seeds[i] = max(seeds[i], s.floors[row])
			}
			least = min(least, seeds[i])
		}
		accounts[c].lower = max(accounts[c].lower, least)
	}
}

// passCeilings marks the queries of a leaf whose own lower bounds are high enough.
func (s *summer) passCeilings() {
	seeds := s.job.values.Data[s.leaf.start:]
	for i, row := range s.leafRows() {
		if seeds[i] > s.ceiling(row) {
			seeds[i] = PastCeiling
		}
	}
}

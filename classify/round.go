package classify

import (
	"context"
	"math"
	"slices"

	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A round bounds every side's score at the queries that are still open.
type round struct {
	*contest
	queries portion
	others  bool   // whether the queries are the points, each to be left out
	open    []bool // then, by row, which are among the queries; nil for all
	run     traverse.Run

	floors, ceilings []float64 // for the next sum, or nil
	summed, reported int       // sides, and queries' worth of progress
	space            []float64 // for the sums to work in
}

// narrow keeps the queries at some positions. Their rounds are too short to report progress.
func (r *round) narrow(positions []int) (err error) {
	r.run.Progress = nil
	if r.queries, err = r.queries.pick(positions, r.run.Workers); err != nil || !r.others {
		return err
	}
	r.open = make([]bool, r.points.Len())
	for _, row := range r.queries.rows {
		r.open[row] = true
	}
	return nil
}

// play sums every side to eps. The error need only be small beside the winning
// score, so levels, which it raises as it goes, serve as floors for the sums. The
// last side need only be shown to beat the rest, which gives it ceilings too.
func (r *round) play(ctx context.Context, eps float64, levels []float64) ([]standing, error) {
	standings := slices.Repeat([]standing{noStanding()}, len(levels))
	r.floors, r.ceilings = make([]float64, len(levels)), nil
	for turn, index := range r.turns(eps) {
		s := r.sides[index]
		if eps > 0 && s.members.tree.Len() > 0 {
			for i, level := range levels {
				r.floors[i] = s.sumFor(level)
			}
		}
		if eps > 0 && turn == len(r.sides)-1 {
			r.ceilings = make([]float64, len(levels))
			for i, st := range standings {
				r.ceilings[i] = s.sumFor(max(st.hi, st.rival) + eps)
			}
		}
		sums, err := r.sum(ctx, index, eps)
		if err != nil {
			return nil, err
		}
		for i, floor := range r.floors {
			lo, hi := sums.bounds(i, eps, floor)
			standings[i].admit(index, lo, hi)
			levels[i] = max(levels[i], lo)
		}
	}
	return standings, ctx.Err()
}

// turns returns the order in which to sum the sides: their own where it settles
// ties, and otherwise with the largest last, as it gains most from ceilings.
func (r *round) turns(eps float64) []int {
	order := make([]int, len(r.sides))
	for i := range order {
		order[i] = i
	}
	if eps > 0 {
		slices.SortStableFunc(order, func(a, b int) int { return r.sides[a].members.tree.Len() - r.sides[b].members.tree.Len() })
	}
	return order
}

// sideSums are one side's sums at a round's queries, in up to two parts that add up.
type sideSums struct {
	*round
	index int
	parts [][]kernel.Scaled
	boost float64
}

// bounds encloses the logarithm of the score at a query. A sure winner gets +Inf.
func (s *sideSums) bounds(i int, eps, floor float64) (lo, hi float64) {
	lo, hi = math.Inf(-1), math.Inf(-1)
	for _, part := range s.parts {
		if part[i].Value == kernel.PastCeiling {
			return math.Inf(1), math.Inf(1)
		}
		low, high := logBounds(part[i], eps, floor)
		lo, hi = logAdd(lo, low), logAdd(hi, high)
	}
	if s.others && int(s.sideOf[s.queries.row(i)]) == s.index {
		lo, hi = lo+s.boost, hi+s.boost
	}
	return s.sides[s.index].score(lo), s.sides[s.index].score(hi)
}

// sum sums one side. To leave each query out, it takes the members that are queries
// apart from those that are not: subtracting a query's own term could cancel the rest.
func (r *round) sum(ctx context.Context, index int, eps float64) (*sideSums, error) {
	s, run := r.sides[index], r.nextStage()
	sums := &sideSums{round: r, index: index, boost: s.logBoost()}
	if len(r.space) < r.queries.tree.Len() {
		r.space = make([]float64, r.queries.tree.Len())
	}
	add := func(join tree.Join, weights []float64) error {
		part, err := kernel.ScaledSum(ctx, join, s.kernel, eps,
			&kernel.Options{Run: run, Weights: weights, Floors: r.floors, Ceilings: r.ceilings, Into: r.space})
		sums.parts = append(sums.parts, part)
		return err
	}
	switch {
	case s.members.tree.Len() == 0:
		return sums, nil
	case !r.others:
		return sums, add(tree.Cross(r.queries.tree, s.members.tree), s.weights)
	case r.open != nil:
		closed := r.weightsOf(s.members, func(row int) bool { return !r.open[row] })
		if err := add(tree.Cross(r.queries.tree, s.members.tree), closed); err != nil {
			return nil, err
		}
	}
	return sums, add(tree.Others(r.queries.tree), r.weightsOf(r.queries, func(row int) bool { return int(r.sideOf[row]) == index }))
}

// weightsOf returns a portion's weights, with 0 for the rows that do not count.
func (c *contest) weightsOf(p portion, counts func(row int) bool) []float64 {
	weights := make([]float64, p.tree.Len())
	for i := range weights {
		if row := p.row(i); counts(row) {
			if weights[i] = 1; c.weights != nil {
				weights[i] = c.weights[row]
			}
		}
	}
	return weights
}

// nextStage returns the run for one side's sum, whose progress is a share of the whole.
func (r *round) nextStage() traverse.Run {
	run, before := r.run, r.summed
	r.summed++
	if run.Progress != nil {
		run.Progress = func(done, total int) {
			done = int((int64(before)*int64(total) + int64(done)) / int64(len(r.sides)))
			if r.reported < done && done < total {
				r.reported = done
				r.run.Progress(done, total)
			}
		}
	}
	return run
}

package kernel

import (
	"math"
	"slices"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// leaf is the state of the direct sums for one query leaf.
type leaf struct {
	start, n  int
	weights   *purego.Columns
	sums      []float64 // of the latest terms, at column*n + query
	banked    []float64 // the sums of the terms before those
	unbanked  int       // visits since the last call of bank
	holdsSelf bool      // whether the references in hand hold rows to be left out
	crosses   bool      // whether they need the periodic metric, which fused routines lack
	visits    []int64
	spans     []int64
	sparse    []tree.Node
	blocks    []tree.Node // of the references summed densely
	ranges    purego.Ranges
	queries   purego.Columns
	results   purego.Columns
	tile      [tileVisits * flat.Lanes]float64

	limits, trials         []float64
	spread, across, within []tree.Node
}

const (
	tileVisits = 128
	// cachedPoints references at a time meet all of a leaf's queries.
	cachedPoints = 2048
	// bankVisits limits a run of plain additions to what rounding allows for.
	bankVisits = 512
)

func (s *summer) openLeaf(q tree.Node, weights *purego.Columns) *leaf {
	l, queries := &s.leaf, s.join.Queries()
	start, end := queries.Span(q)
	l.start, l.weights = start, weights
	l.clear(end-start, weights.Count)
	s.sweep.Load(queries.Storage().From(start), l.n)
	return l
}

func (l *leaf) clear(queries, columns int) {
	l.n, l.sums = queries, memory.Resize(l.sums, queries*columns)
	l.banked, l.unbanked = memory.Resize(l.banked, len(l.sums)), 0
	clear(l.sums)
	clear(l.banked)
}

// bank moves the sums aside, all but what that addition would round away. So the
// rounding error does not grow with the number of references.
func (l *leaf) bank() {
	for i, before := range l.banked {
		l.banked[i] += l.sums[i]
		l.sums[i] -= l.banked[i] - before
	}
	l.unbanked = 0
}

func (l *leaf) sum(c, query int) float64 { return l.banked[c*l.n+query] + l.sums[c*l.n+query] }

// Base sums directly whatever lies within each query's own cutoff.
func (s *summer) Base(q tree.Node, references []tree.Node) {
	if s.profile.Pole != nil {
		s.sumPole(q, references)
		return
	}
	l, accounts := s.openLeaf(q, &s.weights.signed), s.accountsOf(q)
	if references = s.sumPiles(q, references); len(references) > 0 {
		s.setCutoffs(accounts, references)
		if sparse := s.sumDense(q, references); len(sparse) < len(references) {
			// The sums so far are better lower bounds than the seeds, and less is left to lose.
			references = sparse
			s.raiseSeeds()
			s.setCutoffs(accounts, references)
		}
	}
	if s.wraps {
		references = s.sweepAcross(q, references)
	}
	s.sweepNodes(q, references, false)
	for c, a := range accounts {
		values := column(&s.job.values, c)[l.start:][:l.n]
		for i := range values {
			if s.interest.Ceilings != nil && max(a.lower, values[i]) == series.PastCeiling {
				values[i] = series.PastCeiling
			} else {
				values[i] = a.value + l.sum(c, i)
			}
		}
	}
}

// sumPiles sums each large node whose points are all in one place as a single
// point. It returns the other nodes.
func (s *summer) sumPiles(q tree.Node, references []tree.Node) []tree.Node {
	l, t := &s.leaf, s.sweep.Tree
	l.spread = l.spread[:0]
	for _, r := range references {
		start, end := s.references.Span(r)
		if end-start < leafSize || !t.IsPoint(int(r)) || s.holdsSelf(q, r) {
			l.spread = append(l.spread, r)
			continue
		}
		l.visits = l.visits[:0]
		for query := range l.n {
			l.visits = append(l.visits, sweep.Visit(query, start/flat.Lanes))
		}
		tile := l.tile[:l.n*flat.Lanes]
		cpu.Distances(tile, l.visits, &s.sweep.Points, &t.Points)
		s.profile.Direct(tile)
		for i := range l.sums {
			l.sums[i] += tile[i%l.n*flat.Lanes] * s.weights.total[int(r)*l.weights.Count+i/l.n]
		}
		l.bank()
	}
	return l.spread
}

// sweepAcross sums the references that cross the periodic boundary, and returns the others.
func (s *summer) sweepAcross(q tree.Node, references []tree.Node) []tree.Node {
	l := &s.leaf
	l.across, l.within = l.across[:0], l.within[:0]
	for _, r := range references {
		if s.crosses(q, r) {
			l.across = append(l.across, r)
		} else {
			l.within = append(l.within, r)
		}
	}
	s.sweepNodes(q, l.across, true)
	return l.within
}

func (s *summer) sweepNodes(q tree.Node, references []tree.Node, crosses bool) {
	l := &s.leaf
	l.crosses = crosses
	for len(references) > 0 && !s.sweep.Worker.Stopped() {
		n, points := 1, s.references.Count(references[0])
		l.holdsSelf = s.holdsSelf(q, references[0])
		for ; n < len(references) && points < cachedPoints && !l.holdsSelf && !s.holdsSelf(q, references[n]); n++ {
			points += s.references.Count(references[n])
		}
		s.sweep.FromNodes(references[:n])
		references = references[n:]
	}
}

// setCutoffs gives each query a squared distance past which K is so small that
// it could afford to lose all of the references.
func (s *summer) setCutoffs(accounts []account, references []tree.Node) {
	l, m := &s.leaf, len(accounts)
	l.limits = memory.Resize(l.limits, l.n)
	for i := range l.limits {
		l.limits[i] = math.MaxFloat64
	}
	for c, a := range accounts {
		mass := 0.0
		for _, r := range references {
			mass += s.weights.mass[int(r)*m+c]
		}
		if mass == 0 {
			continue
		}
		for i, seed := range column(&s.job.values, c)[l.start:][:l.n] {
			l.limits[i] = min(l.limits[i], s.allowance(c, max(a.lower, seed), a.spent)/mass)
		}
	}
	if s.profile.Reach == nil {
		s.invert(s.sweep.Bound, l.limits)
		return
	}
	for i, limit := range l.limits {
		s.sweep.Bound[i] = s.profile.Reach(limit)
	}
}

// invert finds, for each limit, a squared distance at which K is down to it, or
// else +Inf. It bisects on the leading bits of all the distances at once.
func (s *summer) invert(cutoffs, limits []float64) {
	const leadingBits = 17
	l := &s.leaf
	l.trials = memory.Resize(l.trials, len(cutoffs))
	for i := range cutoffs {
		cutoffs[i] = math.Inf(1)
	}
	for step := uint64(1) << 62; step >= 1<<(63-leadingBits); step >>= 1 {
		lowered := func(i int) float64 {
			bits := math.Float64bits(cutoffs[i])
			return math.Float64frombits(max(bits, step+1) - step)
		}
		for i := range cutoffs {
			l.trials[i] = lowered(i)
		}
		l.trials = s.evaluate(l.trials)
		for i, value := range l.trials {
			if value <= limits[i] {
				cutoffs[i] = lowered(i)
			}
		}
	}
}

// Blocks adds the visited blocks to their queries' sums.
func (s *summer) Blocks(visits []int64) {
	l := &s.leaf
	if points := &s.sweep.Tree.Points; s.profile.Fused != nil && !l.holdsSelf && !l.crosses && l.weights.Count == 1 {
		s.profile.Fused(l.sums, visits, &s.sweep.Points, points, l.weights.Data)
	} else {
		for some := range slices.Chunk(visits, tileVisits) {
			tile := l.tile[:len(some)*flat.Lanes]
			cpu.Distances(tile, some, &s.sweep.Points, points)
			s.profile.Direct(tile)
			if l.holdsSelf {
				s.dropSelves(tile, some)
			}
			for c := range l.weights.Count {
				cpu.Weigh(l.sums[c*l.n:], tile, some, column(l.weights, c))
			}
		}
	}
	if l.unbanked += len(visits); l.unbanked >= bankVisits {
		l.bank()
	}
}

// dropSelves zeroes each query's own term, and those of the copies that fill the last block.
func (s *summer) dropSelves(tile []float64, visits []int64) {
	for v, visit := range visits {
		query, block := sweep.Unpack(visit)
		if position := s.leaf.start + query; position/flat.Lanes == block {
			terms := tile[v*flat.Lanes:][:flat.Lanes]
			terms[position%flat.Lanes] = 0
			clear(terms[min(s.references.Len()-block*flat.Lanes, flat.Lanes):])
		}
	}
}

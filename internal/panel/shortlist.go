package panel

import (
	"math"
	"slices"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/quantile"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Shortlister finds the best k references for a batch of queries. It bounds every
// pair's distance by panels, keeps the few references that could be among the best,
// and measures only those exactly.
type Shortlister struct {
	Scanner
	queries purego.Columns
	k       int
	under   float64

	lists                 []shortlist
	finalists             hit.List // with positions for rows
	seeds, ends           []int64
	tile, uppers, scratch []float64
}

// A shortlist is one query's candidates. Its squared distances are scaled and signed as the panels are.
type shortlist struct {
	limit      float64 // at least the k-th squared distance
	candidates []candidate
	trimAt     int
	crowded    bool // with more candidates than its bounds can tell apart
}

type candidate struct {
	lower    float64
	position int
}

// Find shortlists the references under a squared distance, for a node's queries.
func (s *Shortlister) Find(queries *tree.Tree, q tree.Node, k int, under float64, w *traverse.Worker) {
	start, end := queries.Span(q)
	s.queries, s.k, s.under = queries.Storage().From(start), k, under
	s.lists, s.seeds = slices.Grow(s.lists[:0], end-start)[:end-start], s.seeds[:0]
	for i := range s.lists {
		s.seeds = append(s.seeds, sweep.Visit(i, 0))
	}
	s.aim(s.queries, s.seeds)
	for i := range s.lists {
		s.lists[i] = shortlist{limit: s.panels.scaled(under), candidates: s.lists[i].candidates[:0], trimAt: 2 * k}
		s.setLimit(i, s.lists[i].limit)
	}

	// Near references tend to be at about the same place in their tree. Far ones are
	// found early by hopping about, in steps of a prime that is over any count.
	count, step := int64(s.panels.count()), int64(1)
	if s.panels.sign == Farthest {
		step = 2654435761
	}
	first := int64(start) * count / int64(queries.Len())
	for i := int64(0); i < count && !w.Stopped(); i++ {
		if panel := int((first + i*step) % count); s.panels.exact() {
			s.enlistExactly(panel)
		} else {
			s.enlist(panel)
		}
	}
	w.Stats.Pairs += int64(end-start) * int64(s.panels.tree.Len)
	if s.shorten(); !s.panels.exact() {
		s.measure(w)
	}
}

// Finalists sets dst to some references that include the best k for a query of the
// batch. It reports false if ties or float32 left too many to measure.
func (s *Shortlister) Finalists(dst *hit.List, query int) (ok bool) {
	dst.N = 0
	dst.Reserve(0)
	for i := s.ends[query]; i < s.ends[query+1]; i++ {
		if squared := s.finalists.Squared[i]; squared < s.under {
			dst.Push(squared, s.panels.tree.Rows[s.finalists.Rows[i]])
		}
	}
	return !s.lists[query].crowded
}

// enlist lists the candidates in one panel.
func (s *Shortlister) enlist(panel int) {
	for i, place := range s.meet(panel) {
		query, first := int(place)/purego.PanelBlocks, panel*panelPoints+int(place)%purego.PanelBlocks*StripPoints
		list, limit := &s.lists[query], -s.bars[query][0]
		own := s.norms[query]*(s.panels.sign-2*s.panels.slop) - underflow
		// Which are kept is unpredictable, so all are written, and the end moves without a branch.
		n, room := len(list.candidates), slices.Grow(list.candidates, StripPoints)
		room = room[:n+StripPoints]
		for lane, twin := range s.products[i*flat.Lanes:][:flat.Lanes] {
			room[n] = candidate{2*float64(twin[0]) + own, first + 2*lane}
			n += hit.OneIf(twin[0] < limit)
			room[n] = candidate{2*float64(twin[1]) + own, first + 2*lane + 1}
			n += hit.OneIf(twin[1] < limit)
		}
		list.candidates = room[:n]
		if len(list.candidates) >= list.trimAt {
			s.trim(query, list)
		}
	}
}

// enlistExactly is enlist for exact panels.
func (s *Shortlister) enlistExactly(panel int) {
	t, found := s.panels.tree, s.skim(panel)
	s.tile = memory.Resize(s.tile, len(found)*flat.Lanes)
	cpu.Distances(s.tile, found, &s.probes.Points, &t.Points)
	for i, visit := range found {
		query, block := sweep.Unpack(visit)
		start, end := t.Span(0, block)
		list := &s.lists[query]
		n, room := len(list.candidates), slices.Grow(list.candidates, flat.Lanes)
		room = room[:n+flat.Lanes]
		for lane, squared := range s.tile[i*flat.Lanes:][:end-start] {
			room[n] = candidate{s.panels.sign * squared, start + lane}
			n += hit.OneIf(room[n].lower <= list.limit)
		}
		if list.candidates = room[:n]; n >= list.trimAt {
			s.trim(query, list)
		}
	}
}

// trim lowers a query's limit to its k-th upper bound, and drops the candidates past it.
func (s *Shortlister) trim(query int, list *shortlist) {
	s.uppers, s.scratch = memory.Resize(s.uppers, len(list.candidates)), memory.Resize(s.scratch, len(list.candidates))
	exact := s.panels.exact()
	for i, c := range list.candidates {
		if s.uppers[i] = c.lower; !exact {
			s.uppers[i] += 4*s.panels.slop*(s.norms[query]+s.panels.norms[c.position]) + 2*underflow
		}
	}
	list.limit = min(quantile.Select(s.uppers, s.scratch, s.k-1), list.limit)
	n := 0
	for _, c := range list.candidates {
		list.candidates[n] = c
		n += hit.OneIf(c.lower <= list.limit)
	}
	list.candidates = list.candidates[:n]
	list.trimAt, list.crowded = n+s.k, list.crowded || n > 4*s.k+256
	if s.setLimit(query, list.limit); list.crowded {
		s.setLimit(query, math.Inf(-1))
	}
}

// shorten trims the lists a last time, and lays them end to end as the finalists.
func (s *Shortlister) shorten() {
	s.finalists.N, s.ends = 0, append(s.ends[:0], 0)
	for query := range s.lists {
		list := &s.lists[query]
		if !list.crowded && len(list.candidates) > s.k {
			s.trim(query, list)
		}
		if !list.crowded {
			for _, c := range list.candidates {
				s.finalists.Push(math.Abs(c.lower), int64(c.position))
			}
		}
		s.ends = append(s.ends, int64(s.finalists.N))
	}
}

// measure replaces the finalists' bounds by their squared distances. It takes the whole
// batch one axis at a time, as a point's own coordinates lie far apart in memory.
func (s *Shortlister) measure(w *traverse.Worker) {
	queries, references := &s.queries, s.panels.tree
	sums, positions := s.finalists.Squared[:s.finalists.N], s.finalists.Rows
	clear(sums)
	for axis := 0; axis < references.Points.Count && !w.Stopped(); axis++ {
		column, next := references.Column(axis), references.Column(min(axis+1, references.Points.Count-1))
		for query, x := range queries.Data[axis*queries.Stride:][:len(s.lists)] {
			start, end := s.ends[query], s.ends[query+1]
			if len(sums) < len(column) { // more than that bring the column into cache themselves
				cpu.Prefetch(next, positions[start:end], 1)
			}
			addSquares(sums[start:end], x, column, positions[start:end])
		}
	}
}

// addSquares is kept apart so that its loop has the registers to itself.
//
//go:noinline
func addSquares(sums []float64, x float64, column []float64, positions []int64) {
	for i, position := range positions[:len(sums)] {
		offset := x - column[position]
		sums[i] += float64(offset * offset)
	}
}

package neighbor

import (
	"context"
	"math"
	"slices"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/internal/quantile"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A blocker is the rules for neighbours where the tree does not prune. It
// bounds every pair's distance by panels, keeps the few references that could
// be among the best, and measures only those exactly.
type blocker struct {
	*guesser // for its results, and its seeker
	scanner
	far farSeeker

	lists                 []shortlist
	finalists             hitList // with positions for rows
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

// blocked runs the search on panels of the given sign.
func (job neighborJob) blocked(ctx context.Context, run traverse.Run, sign float64) (*Neighbors, error) {
	p, err := newPanels(ctx, job.join.Queries(), job.searched, sign, run.Workers)
	defer p.release()
	if err != nil {
		return nil, err
	}
	// A leaf's queries share each pass over the references, but must leave every worker several leaves.
	const least, most, mostListed = 128, 512, 1 << 18
	queries := job.join.Queries().Len()
	leaf := max(least, min(most, mostListed/job.k, queries/4/parallel.Workers(run.Workers, queries, least)))
	return job.run(ctx, run, func(w *traverse.Worker) traverse.Rules {
		return &blocker{guesser: job.nearestRules(w).(*guesser), scanner: scanner{panels: p}}
	}, leaf)
}

func (b *blocker) Base(q tree.Node, _ []tree.Node) {
	start, end := b.join.Queries().Span(q)
	queries, worker := b.join.Queries().Storage(), b.sweep.Worker
	b.start, b.lists = start, slices.Grow(b.lists[:0], end-start)[:end-start]
	b.seeds = b.seeds[:0]
	for i := range b.lists {
		b.seeds = append(b.seeds, sweep.Visit(i, 0))
	}
	b.aim(queries.From(start), b.seeds)
	for i := range b.lists {
		b.lists[i] = shortlist{limit: b.panels.scaled(b.limits.under), candidates: b.lists[i].candidates[:0], trimAt: 2 * b.k}
		b.setLimit(i, b.lists[i].limit)
	}

	// Near references tend to be at about the same place in their tree. Far ones are
	// found early by hopping about, in steps of a prime that is over any count.
	count, step := int64(b.panels.count()), int64(1)
	if b.panels.sign < 0 {
		step = 2654435761
	}
	first := int64(start) * count / int64(queries.Len)
	for i := int64(0); i < count && !worker.Stopped(); i++ {
		if panel := int((first + i*step) % count); b.panels.exact() {
			b.enlistExactly(panel)
		} else {
			b.enlist(panel)
		}
	}
	worker.Stats.Pairs += int64(end-start) * int64(b.searched.Len())
	if b.shorten(); !b.panels.exact() {
		b.measure()
	}
	for c := (cursor{end: end - start}); c.query < c.end && !worker.Stopped(); b.write() {
		switch list := &b.lists[c.query]; {
		case !list.crowded:
			b.choose(c.query)
			b.answer(&c)
		case b.panels.sign < 0:
			b.seekFar(&c)
		default:
			b.seek(&c)
		}
	}
}

func (b *blocker) seekFar(c *cursor) {
	s := &b.far.seeker
	s.point = pointAt(s.point, b.join.Queries(), b.start+c.query)
	b.far.seek(b.searched, b.k, &b.sweep.Worker.Stats)
	b.best, s.found = s.found, b.best
	b.answer(c)
}

// enlist lists the candidates in one panel.
func (b *blocker) enlist(panel int) {
	for i, place := range b.meet(panel) {
		query, first := int(place)/purego.PanelBlocks, panel*panelPoints+int(place)%purego.PanelBlocks*stripPoints
		list, limit := &b.lists[query], -b.bars[query][0]
		own := b.norms[query]*(b.panels.sign-2*b.panels.slop) - underflow
		// Which are kept is unpredictable, so all are written, and the end moves without a branch.
		n, room := len(list.candidates), slices.Grow(list.candidates, stripPoints)
		room = room[:n+stripPoints]
		for lane, twin := range b.products[i*flat.Lanes:][:flat.Lanes] {
			room[n] = candidate{2*float64(twin[0]) + own, first + 2*lane}
			n += oneIf(twin[0] < limit)
			room[n] = candidate{2*float64(twin[1]) + own, first + 2*lane + 1}
			n += oneIf(twin[1] < limit)
		}
		list.candidates = room[:n]
		if len(list.candidates) >= list.trimAt {
			b.trim(query, list)
		}
	}
}

// enlistExactly is enlist for exact panels.
func (b *blocker) enlistExactly(panel int) {
	t, found := b.panels.tree, b.skim(panel)
	b.tile = memory.Resize(b.tile, len(found)*flat.Lanes)
	cpu.Distances(b.tile, found, &b.probes.Points, &t.Points)
	for i, visit := range found {
		query, block := sweep.Unpack(visit)
		start, end := t.Span(0, block)
		list := &b.lists[query]
		n, room := len(list.candidates), slices.Grow(list.candidates, flat.Lanes)
		room = room[:n+flat.Lanes]
		for lane, squared := range b.tile[i*flat.Lanes:][:end-start] {
			room[n] = candidate{b.panels.sign * squared, start + lane}
			n += oneIf(room[n].lower <= list.limit)
		}
		if list.candidates = room[:n]; n >= list.trimAt {
			b.trim(query, list)
		}
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// trim lowers a query's limit to its k-th upper bound, and drops the candidates past it.
func (b *blocker) trim(query int, list *shortlist) {
	b.uppers, b.scratch = memory.Resize(b.uppers, len(list.candidates)), memory.Resize(b.scratch, len(list.candidates))
	exact := b.panels.exact()
	for i, c := range list.candidates {
		if b.uppers[i] = c.lower; !exact {
			b.uppers[i] += 4*b.panels.slop*(b.norms[query]+b.panels.norms[c.position]) + 2*underflow
		}
	}
	list.limit = min(quantile.Select(b.uppers, b.scratch, b.k-1), list.limit)
	n := 0
	for _, c := range list.candidates {
		list.candidates[n] = c
		n += oneIf(c.lower <= list.limit)
	}
	list.candidates = list.candidates[:n]
	list.trimAt, list.crowded = n+b.k, list.crowded || n > 4*b.k+256
	if b.setLimit(query, list.limit); list.crowded {
		b.setLimit(query, math.Inf(-1))
	}
}

// shorten trims the lists a last time, and lays them end to end as the finalists.
func (b *blocker) shorten() {
	b.finalists.n, b.ends = 0, append(b.ends[:0], 0)
	for query := range b.lists {
		list := &b.lists[query]
		if !list.crowded && len(list.candidates) > b.k {
			b.trim(query, list)
		}
		if !list.crowded {
			for _, c := range list.candidates {
				b.finalists.push(hit{math.Abs(c.lower), int64(c.position)})
			}
		}
		b.ends = append(b.ends, int64(b.finalists.n))
	}
}

// measure replaces the finalists' bounds by their squared distances. It takes the whole
// batch one axis at a time, as a point's own coordinates lie far apart in memory.
func (b *blocker) measure() {
	queries, references := b.join.Queries().Storage(), b.panels.tree
	sums, positions := b.finalists.Squared[:b.finalists.n], b.finalists.Rows
	clear(sums)
	for axis := 0; axis < references.Points.Count && !b.sweep.Worker.Stopped(); axis++ {
		column, next := references.Column(axis), references.Column(min(axis+1, references.Points.Count-1))
		for query, x := range queries.Column(axis)[b.start:][:len(b.lists)] {
			start, end := b.ends[query], b.ends[query+1]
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

// choose adds the best k of a query's finalists to the answers.
func (b *blocker) choose(query int) {
	b.hits.n = 0
	for i := b.ends[query]; i < b.ends[query+1]; i++ {
		if squared := b.finalists.Squared[i]; squared < b.limits.under {
			b.hits.push(hit{squared, b.panels.tree.Rows[b.finalists.Rows[i]]})
		}
	}
	b.hits.reserve(0)
	if b.panels.sign < 0 {
		b.hits.reverse()
	}
	b.hits.sortTo(&b.best, 0, b.hits.thin(0, b.hits.n, b.k), b.k)
	if b.panels.sign < 0 {
		b.best.reverse()
	}
}

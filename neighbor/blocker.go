package neighbor

import (
	"slices"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/quantile"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// blockerLeaf queries meet each panel while it is in cache.
const blockerLeaf = 128

// A blocker is the rules for nearest neighbours where the tree does not prune. It
// bounds every pair's distance in float32, keeps the few references that could
// be among the best, and measures only those exactly.
type blocker struct {
	*guesser // for its results, and its seeker
	panels   *panels

	twins, bars, products []purego.Twin
	places                []int64
	lists                 []shortlist
	uppers, scratch       []float64
}

// A shortlist is one query's candidates. Its squared distances are scaled as the panels are.
type shortlist struct {
	norm       float64
	limit      float64 // at least the k-th squared distance
	candidates []candidate
	trimAt     int
	crowded    bool // with more candidates than float32 can tell apart
}

type candidate struct {
	lower    float64
	position int
}

func (job neighborJob) blockedRules(p *panels) func(*traverse.Worker) traverse.Rules {
	return func(w *traverse.Worker) traverse.Rules {
		return &blocker{guesser: job.nearestRules(w).(*guesser), panels: p}
	}
}

func (b *blocker) Base(q tree.Node, _ []tree.Node) {
	start, end := b.join.Queries().Span(q)
	b.start = start
	b.sweep.Load(b.join.Queries().Storage().From(start), end-start)
	b.pack(end - start)

	// Starting at about the same place in the references finds good candidates early.
	count := len(b.panels.norms) / panelPoints
	first := int(int64(start) * int64(count) / int64(b.join.Queries().Len()))
	for i := 0; i < count && !b.sweep.Worker.Stopped(); i++ {
		b.meet((first + i) % count)
	}
	b.sweep.Worker.Stats.Pairs += int64(end-start) * int64(b.searched.Len())
	for c := (cursor{end: end - start}); c.query < c.end && !b.sweep.Worker.Stopped(); b.write() {
		if list := &b.lists[c.query]; list.crowded {
			b.seek(&c)
		} else {
			b.measure(c.query, list)
			b.answer(&c)
		}
	}
}

// pack lays out the leaf's queries, filled out to whole groups with some that keep nothing.
func (b *blocker) pack(n int) {
	const group = purego.FilterRows
	p, points, rows := b.panels, &b.sweep.Points, (n+group-1)/group*group
	terms := points.Count + 1
	b.twins, b.bars = memory.Resize(b.twins, rows*terms), memory.Resize(b.bars, rows)
	b.products, b.places = memory.Resize(b.products, (rows+1)*panelWidth), memory.Resize(b.places, (rows+1)*purego.PanelBlocks)
	b.lists = slices.Grow(b.lists[:0], rows)[:rows]
	for i := range b.lists {
		own, list := b.twins[i/group*group*terms+i%group:], &b.lists[i]
		*list = shortlist{candidates: list.candidates[:0], trimAt: 2 * b.k, crowded: i >= n}
		own[0] = purego.Twin{1, 1}
		for axis, centre := range p.centre {
			x := (points.Data[axis*points.Stride+min(i, n-1)] - centre) * p.scale
			own[(axis+1)*group], list.norm = purego.Twin{float32(-x), float32(-x)}, list.norm+x*x
		}
		b.setLimit(i, min(b.limits.under*p.scale*p.scale, 1e30))
	}
}

func (b *blocker) setLimit(query int, limit float64) {
	list, slop := &b.lists[query], b.panels.slop
	list.limit = limit*(1+slop) + underflow
	bar := float32(list.norm*(0.5-slop) - list.limit*(0.5+slop))
	if list.crowded {
		bar = 1e30
	}
	b.bars[query] = purego.Twin{bar, bar}
}

// meet lists the candidates in one panel.
func (b *blocker) meet(panel int) {
	n := cpu.Filter(b.products, b.places, b.twins, b.bars, b.panels.panel(panel))
	for i, place := range b.places[:n] {
		query, first := int(place)/purego.PanelBlocks, panel*panelPoints+int(place)%purego.PanelBlocks*2*flat.Lanes
		list, limit := &b.lists[query], -b.bars[query][0]
		for lane, twin := range b.products[i*flat.Lanes:][:flat.Lanes] {
			for half, product := range twin {
				if product < limit {
					lower := 2*float64(product) + list.norm*(1-2*b.panels.slop) - underflow
					list.candidates = append(list.candidates, candidate{lower, first + 2*lane + half})
				}
			}
		}
		if len(list.candidates) >= list.trimAt {
			b.trim(query, list)
		}
	}
}

// trim lowers a query's limit to its k-th upper bound, and drops the candidates past it.
func (b *blocker) trim(query int, list *shortlist) {
	b.uppers, b.scratch = memory.Resize(b.uppers, len(list.candidates)), memory.Resize(b.scratch, len(list.candidates))
	for i, c := range list.candidates {
		b.uppers[i] = c.lower + 4*b.panels.slop*(list.norm+b.panels.norms[c.position]) + 2*underflow
	}
	kth := min(quantile.Select(b.uppers, b.scratch, b.k-1), list.limit)
	list.candidates = slices.DeleteFunc(list.candidates, func(c candidate) bool { return c.lower > kth })
	list.trimAt, list.crowded = len(list.candidates)+b.k, len(list.candidates) > 4*b.k+256
	b.setLimit(query, kth)
}

// measure adds the best k of a query's candidates to the answers.
func (b *blocker) measure(query int, list *shortlist) {
	if len(list.candidates) > b.k {
		b.trim(query, list)
	}
	b.hits.n = 0
	for _, c := range list.candidates {
		if squared := b.join.Queries().SquaredDistance(b.start+query, b.searched, c.position); squared < b.limits.under {
			b.hits.push(hit{squared, b.searched.Storage().Rows[c.position]})
		}
	}
	b.hits.reserve(0)
	b.hits.sortTo(&b.best, 0, b.hits.thin(0, b.hits.n, b.k), b.k)
}

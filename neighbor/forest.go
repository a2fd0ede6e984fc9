package neighbor

import (
	"context"
	"math"
	"sync"

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A forest grows into the spanning tree by Borůvka's rule: the least edge that
// leaves any component is in the tree.
type forest struct {
	*graph
	edges []edge
	parts []part
	label []int32 // each point's component
	plots []plot  // one for each worker

	parent []int32 // of each component, while they merge

	// The rest serves the bridgers.
	nodeLabel []int32    // each node's component, or mixed
	limit     []uint64   // the bits of just above each searching component's best weight, or 0; atomic
	mu        sync.Mutex // guards parts
	positions []int64    // each point's own, and -1 for the last block's filling
}

// A part is a component.
type part struct {
	best    edge    // the least edge known to leave it
	horizon float64 // at most the least of its points'
	to      int32   // where best leads
	size    int32
}

// A plot is a run of points. Components are numbered in the order of their first points,
// so those that start in a plot are a run too, and its worker alone writes to them.
type plot struct {
	firstPart, endPart int32    // of the components
	open               []unread // the points whose lists may still lead out of their components
	foreign            []unread // those of them whose components start in an earlier plot
}

// plotGrain is the fewest points worth a worker of their own.
const plotGrain = 1 << 13

// An unread is the rest of a point's list.
type unread struct{ point, from int32 }

const mixed = -1

func newForest(g *graph, workers int) *forest {
	n := g.tree.Len()
	f := &forest{graph: g, plots: make([]plot, parallel.Workers(workers, n, plotGrain))}
	f.edges, f.parts, f.label = memory.Resize(f.edges, n)[:0], memory.Resize(f.parts, n), memory.Resize(f.label, n)
	open := memory.Resize[unread](nil, n)
	for i := range f.plots {
		start, end := int32(int64(i)*int64(n)/int64(len(f.plots))), int32(int64(i+1)*int64(n)/int64(len(f.plots)))
		f.plots[i] = plot{firstPart: start, endPart: end, open: open[start:end]}
	}
	f.nodeLabel, f.positions = make([]int32, g.tree.Nodes()), memory.Resize(f.positions, len(g.rows))
	copy(f.positions[n:], g.rows[n:])
	f.eachPlot(func(p *plot) {
		for i := p.firstPart; i < p.endPart; i++ {
			f.positions[i] = int64(i)
			f.parts[i], f.label[i], open[i] = part{noEdge, g.horizon[i], i, 1}, i, unread{i, 0}
		}
	})
	return f
}

func (f *forest) eachPlot(work func(p *plot)) {
	_ = parallel.For(context.Background(), len(f.plots), len(f.plots), 1, func(i, _ int) { work(&f.plots[i]) }) // only a context can fail it
}

// grow is one round.
func (f *forest) grow(ctx context.Context, run traverse.Run) error {
	f.eachPlot(f.offerListed)
	for _, p := range f.plots {
		f.offerListed(&plot{open: p.foreign})
	}
	if f.chooseSearches() {
		f.labelNodes()
		err := traverse.Dual(ctx, traverse.Problem{
			Join:      tree.Others(f.tree),
			Rules:     func(w *traverse.Worker) traverse.Rules { return newBridger(w, f) },
			QueryLeaf: 256,
		}, run)
		if err != nil {
			return err
		}
	}
	f.merge()
	return ctx.Err()
}

// offerListed gives each of a plot's components the least listed edge that leaves it from there.
func (f *forest) offerListed(p *plot) {
	open, label, k, firstPart := p.open[:0], f.label, f.k, p.firstPart
	p.foreign = p.foreign[:0]
	for _, u := range p.open {
		own, first := label[u.point], int(u.point)*k
		listed, i := f.listed[first:][:k], int(u.from)
		for i < k && label[listed[i]] == own {
			i++
		}
		if i == k {
			continue
		}
		if open = append(open, unread{u.point, int32(i)}); own < firstPart {
			p.foreign = append(p.foreign, u)
			continue
		}
		for c := &f.parts[own]; i < k && f.squared[first+i] <= c.best.weight; i++ {
			other, squared := listed[i], f.squared[first+i]
			if label[other] == own {
				continue
			}
			e := newEdge(f.weigh(u.point, other, squared), squared, f.rows[u.point], f.rows[other])
			if e.before(c.best) {
				c.best, c.to = e, label[other]
			}
			if e.weight == squared {
				break // the rest of the list comes after this edge
			}
		}
	}
	p.open = open
}

// chooseSearches sets the limits, and reports whether any component is to search for
// an unlisted edge. Large ones sit the round out instead: their searches cost the
// most, and the others will come to them. At least a third of all are not large.
func (f *forest) chooseSearches() (some bool) {
	large := 1.5 * float64(len(f.label)) / float64(len(f.parts))
	f.limit = memory.Resize(f.limit, len(f.parts))
	for c := range f.parts {
		switch p := &f.parts[c]; {
		case p.best.weight < p.horizon:
			f.limit[c] = 0
		case float64(p.size) > large:
			f.limit[c], p.to = 0, int32(c)
		default:
			f.limit[c], some = limitBits(p.best), true
		}
	}
	return some
}

// limitBits returns the bits of the least squared distance that cannot rival an edge.
func limitBits(e edge) uint64 { return math.Float64bits(hit.JustAbove(e.weight)) }

func (f *forest) labelNodes() {
	foldUp(f.tree.Storage(), f.nodeLabel, f.label, func(labels []int32) int32 {
		var differences int32
		for _, label := range labels {
			differences |= label ^ labels[0]
		}
		if differences != 0 {
			return mixed
		}
		return labels[0]
	})
}

// merge adds the components' best edges, and numbers the components anew.
func (f *forest) merge() {
	f.parent = memory.Resize(f.parent, len(f.parts))
	parent := f.parent
	for c := range parent {
		parent[c] = int32(c)
	}
	root := func(c int32) int32 {
		for parent[c] != c {
			parent[c] = parent[parent[c]]
			c = parent[c]
		}
		return c
	}
	for c := range f.parts {
		if a, b := root(int32(c)), root(f.parts[c].to); a != b {
			parent[max(a, b)] = min(a, b)
			f.edges = append(f.edges, f.parts[c].best)
		}
	}
	// Parents come before their children, so one pass can replace each by its new number.
	count := int32(0)
	for i := range f.plots {
		plot, first := &f.plots[i], count
		for c := plot.firstPart; c < plot.endPart; c++ {
			horizon, size := f.parts[c].horizon, f.parts[c].size
			if parent[c] == c {
				f.parts[count], parent[c] = part{noEdge, horizon, count, size}, count
				count++
			} else {
				parent[c] = parent[parent[c]]
				p := &f.parts[parent[c]]
				p.horizon, p.size = min(p.horizon, horizon), p.size+size
			}
		}
		plot.firstPart, plot.endPart = first, count
	}
	f.parts = f.parts[:count]
	for i, c := range f.label {
		f.label[i] = parent[c]
	}
}

package knn

import (
	"github.com/dualtree/dualtree/internal/panel"
	"github.com/dualtree/dualtree/tree"
)

// A blocker is the rules for neighbours where the tree does not prune. It chooses
// from shortlists, and goes to the tree for the queries that have none.
type blocker struct {
	*guesser // for its results, and its seeker
	lister   panel.Shortlister
	farthest bool
}

func newBlocker(g *guesser, panels *panel.Set, farthest bool) *blocker {
	b := &blocker{guesser: g, farthest: farthest}
	b.lister.Bind(panels)
	return b
}

func (b *blocker) Base(q tree.Node, _ []tree.Node) {
	start, end := b.join.Queries().Span(q)
	b.start = start
	b.lister.Find(b.join.Queries(), q, b.k, b.limits.under, b.worker)
	for c := (cursor{end: end - start}); c.query < c.end && !b.worker.Stopped(); b.write() {
		switch listed := b.lister.Finalists(&b.net.Hits, c.query); {
		case listed && b.farthest:
			b.net.Hits.Reverse()
			b.net.Hits.BestTo(&b.best, 0, b.net.Hits.N, b.k)
			b.best.Reverse()
			b.answer(&c)
		case listed:
			b.net.Hits.BestTo(&b.best, 0, b.net.Hits.N, b.k)
			b.answer(&c)
		case b.farthest:
			b.seekFar(&c)
		default:
			b.seek(&c)
		}
	}
}

package neighbor

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Finders is a search for nearest neighbours, for rules that need those of only some
// queries. It serves this module's own packages: it checks nothing, and changes without notice.
type Finders struct {
	job    neighborJob
	panels *panels // nil where the tree prunes
}

// NewFinders readies a search for k neighbours. The caller releases it, even after an error.
func NewFinders(ctx context.Context, join tree.Join, k, workers int) (f Finders, err error) {
	f.job = newNeighborJob(join, join.References(), limits{under: math.Inf(1)}, &Neighbors{K: k})
	if ctx != nil && f.job.prunesPoorly() {
		f.panels, err = newPanels(ctx, join.Queries(), join.References(), 1, workers)
	}
	return f, err
}

// Scans reports whether [Finder.Leaf] compares every pair, as the tree prunes too little.
func (f Finders) Scans() bool { return f.panels != nil }

// Release ends the search.
func (f Finders) Release() { f.panels.release() }

// A Finder is one worker's part in the search.
type Finder struct {
	g     *guesser
	rules traverse.Rules
}

// New returns a finder that gives take a query's position, and the rows and squared
// distances of its nearest references, in order. If the join skips a query's own row there
// are k+1 of them, among which it may be. They are read-only, and last until take returns.
func (f Finders) New(w *traverse.Worker, take func(position int, rows []int64, squared []float64)) Finder {
	f.job.out = &Neighbors{K: f.job.out.K, divert: take}
	g := f.job.nearestRules(w).(*guesser)
	if f.Scans() {
		return Finder{g, &blocker{guesser: g, scanner: scanner{panels: f.panels}}}
	}
	return Finder{g, g}
}

// Leaf searches for every query of a node.
func (f Finder) Leaf(q tree.Node) { f.rules.Base(q, nil) }

// One searches for the query at a position.
func (f Finder) One(position int) {
	f.g.start = position
	f.g.seekRest(&cursor{end: 1})
}

// Sort returns as many of the hits from start to end as take would get, in order. It may
// overwrite that run. The result lasts until the finder's next call.
func (f Finder) Sort(hits purego.Hits, start, end int) (rows []int64, squared []float64) {
	g := f.g
	own := g.hits.Hits
	g.hits.Hits = hits
	g.hits.sortTo(&g.best, start, g.hits.thin(start, end, g.k), g.k)
	g.hits.Hits, g.best.n = own, 0
	return g.best.Rows[:g.k], g.best.Squared[:g.k]
}

// Finish ends the finder's use.
func (f Finder) Finish() { f.g.Finish() }

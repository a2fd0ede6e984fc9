package neighbor

import (
	"math"

	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Finder is one worker's search for nearest neighbours, for rules that need those
// of only some queries. It serves this module's own packages: it checks nothing, and
// changes without notice.
type Finder struct{ g *guesser }

// NewFinder returns a finder that gives take a query's position, and the rows and squared
// distances of its nearest references, in order. If the join skips a query's own row there
// are k+1 of them, among which it may be. They are read-only, and last until take returns.
func NewFinder(join tree.Join, k int, w *traverse.Worker, take func(position int, rows []int64, squared []float64)) Finder {
	job := newNeighborJob(join, join.References(), limits{under: math.Inf(1)}, &Neighbors{K: k, divert: take})
	return Finder{job.nearestRules(w).(*guesser)}
}

// Leaf searches for every query of a node.
func (f Finder) Leaf(q tree.Node) { f.g.Base(q, nil) }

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

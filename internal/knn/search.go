package knn

import (
	"context"

	"github.com/dualtree/dualtree/internal/panel"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Search is a job with its method chosen. Rules that need the neighbours of only
// some queries ask its finders.
type Search struct {
	job        Job
	far, ranks bool
	panels     *panel.Set // nil where the tree prunes
}

// NewSearch readies a search for the nearest. The caller releases it, even after an error.
func (job Job) NewSearch(ctx context.Context, workers int) (s Search, err error) {
	s = Search{job: job, ranks: RanksAll(job.join.Queries().Len(), job.searched.Len(), job.searched.Axes(), job.k)}
	if ctx != nil && !s.ranks && job.prunesPoorly() {
		s.panels, err = panel.New(ctx, job.join.Queries(), job.searched, panel.Nearest, workers)
	}
	return s, err
}

// Scans reports whether the search uses panels, as the tree prunes too little.
func (s Search) Scans() bool { return s.panels != nil }

// Ranks reports whether the search is among so few references that it ranks them all.
func (s Search) Ranks() bool { return s.ranks }

// Release ends the search.
func (s Search) Release() { s.panels.Release() }

func (s Search) run(ctx context.Context, run traverse.Run) error {
	p := traverse.Problem{Join: s.job.join, QueryLeaf: leaf, Rules: func(w *traverse.Worker) traverse.Rules {
		return s.NewFinder(w, s.job.out.Take).rules
	}}
	if s.Scans() {
		// A leaf's queries share each pass over the references, but every worker needs several leaves.
		const least, mostListed = leaf / 4, 1 << 18
		queries := p.Join.Queries().Len()
		p.QueryLeaf = max(least, min(leaf, mostListed/s.job.k, queries/4/parallel.Workers(run.Workers, queries, least)))
	}
	return traverse.Dual(ctx, p, run)
}

// A Finder is one worker's part in a search.
type Finder struct {
	guesser *guesser
	rules   traverse.Rules
}

// NewFinder returns a finder with an [Output.Take] of its own.
func (s Search) NewFinder(w *traverse.Worker, take func(position int, rows []int64, squared []float64)) Finder {
	s.job.out.Take = take
	switch g := newGuesser(s.job, w); {
	case s.Scans():
		return Finder{g, newBlocker(g, s.panels, s.far)}
	case s.far:
		return Finder{g, farRules{g}}
	case s.ranks:
		return Finder{g, newRanker(g)}
	default:
		return Finder{g, g}
	}
}

// Leaf searches for every query of a node that starts a [flat.Group].
func (f Finder) Leaf(q tree.Node) { f.rules.Base(q, nil) }

// One searches for the query at a position.
func (f Finder) One(position int) {
	f.guesser.start = position
	f.guesser.seekRest(&cursor{end: 1})
}

// Finish ends the finder's use.
func (f Finder) Finish() { f.guesser.Finish() }

package knn

import (
	"sync"

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const (
	maxCursors  = 16
	maxMisses   = 4
	firstExcess = 0.6
	maxGuess    = 1e306 // over any squared distance, and finite when widened
)

// A guesser is the rules for nearest neighbours. It guesses each query's k-th
// distance from the queries before it, sweeps up everything within the guess, and
// sorts that. If that is k or more, the best k are exact. If not it guesses again,
// and at last asks a seeker. So guesses decide the speed, and never an exact answer.
type guesser struct {
	sweep.KeepAll
	Job

	worker  *traverse.Worker
	net     Net
	rows    []int64 // where the cursors' results start
	byRow   []int64 // the references' positions, for a ranker
	cursors []cursor
	solo    Solo

	best     hit.List   // k for each of the answers
	answered []queryRun // that are not yet written

	start    int     // the leaf's first position
	excess   float64 // how much wider than the expected distance a guess is
	seekWork int64   // a running mean of the seeker's work for a query
	rest     int     // leaves left to the seeker, after one in which guessing did not pay
}

// A cursor works through a run of a leaf's queries. Several advance in step, to
// give the sweep a batch while each guesses from its own last answer.
type cursor struct {
	query, end int
	guess      float64 // the k-th squared distance expected
	misses     int
}

var guessers = sync.Pool{New: func() any { return new(guesser) }}

func newGuesser(job Job, w *traverse.Worker) *guesser {
	g := guessers.Get().(*guesser)
	g.Job, g.worker = job, w
	g.excess, g.seekWork, g.rest = firstExcess, 0, 0
	g.net.Bind(job.searched.Storage(), job.searched.Storage().Rows, job.k, w)
	g.net.sweep.Loose = job.limits.eps > 0
	return g
}

func (g *guesser) Finish() {
	g.Job, g.worker = Job{}, nil
	g.solo.Forget()
	g.net.Bind(nil, nil, 0, nil)
	guessers.Put(g)
}

func (g *guesser) Base(q tree.Node, _ []tree.Node) {
	start, end := g.join.Queries().Span(q)
	n := end - start
	g.start = start
	g.net.Load(g.join.Queries().Storage().From(start), n)
	if g.limits.eps > 0 {
		// Guesses shape an approximate answer, so they may not depend on which leaves
		// this worker had before. Distances vary less in more dimensions.
		g.excess, g.seekWork, g.rest = firstExcess*min(1, 3/float64(g.searched.Axes())), 0, 0
	}

	all := cursor{end: n}
	if g.rest > 0 || g.k == 0 {
		g.rest--
		g.seekRest(&all)
		return
	}
	g.seek(&all)
	g.write()
	run := (n-1)/max(1, min(maxCursors, 4096/g.k)) + 1
	g.cursors = g.cursors[:0]
	for first := all.query; first < n; first += run {
		g.cursors = append(g.cursors, cursor{query: first, end: min(first+run, n), guess: all.guess})
	}
	// Far from the references, a guess that is a little too wide takes in very
	// many. Guessing may do this many times the seeker's work, as it is that much quicker.
	// Neither is much quicker than the other over a large part of the tree.
	const advantage, grace = 5, 4
	before := g.work()
	for rounds := int64(grace); len(g.cursors) > 0 && !g.worker.Stopped(); rounds++ {
		if g.work()-before > min(advantage*g.seekWork, g.seekWork+1024+int64(g.searched.Len()/8))*maxCursors*rounds {
			for i := range g.cursors {
				g.seekRest(&g.cursors[i])
			}
			g.rest = 3
			return
		}
		g.round()
	}
}

func (g *guesser) work() int64 { return g.worker.Stats.Pairs + g.worker.Stats.Scores }

func (g *guesser) seekRest(c *cursor) {
	for c.query < c.end && !g.worker.Stopped() {
		g.seek(c)
		g.write()
	}
}

// round makes one guess for each cursor.
func (g *guesser) round() {
	g.rows = g.rows[:0]
	rows := g.join.Queries().Storage().Rows[g.start:]
	for _, c := range g.cursors {
		// At the maximum distance nothing is passed over, so that fewer than k is an answer too.
		nodes, points := g.limits.under, g.limits.under
		if wide := c.guess * (1 + g.excess); wide < points {
			nodes, points = hit.JustAbove(g.limits.reach(wide)), hit.JustAbove(wide)
		}
		g.net.Ask(c.query, nodes, points)
		g.rows = append(g.rows, rows[c.query]*int64(g.out.K))
	}
	g.prefetch() // which takes as long as the sweep
	g.net.Cast()

	live := 0
	for i := range g.cursors {
		c := &g.cursors[i]
		if g.judge(c); c.query < c.end {
			g.cursors[live] = *c
			live++
		}
	}
	g.cursors = g.cursors[:live]
	g.write()
}

// judge answers a cursor's query from its run of hits, or widens its guess.
func (g *guesser) judge(c *cursor) {
	start, end, bound := g.net.Catch(c.query)
	found := end - start
	enough := found >= g.k || bound == g.limits.under
	if !enough && c.misses < maxMisses {
		// The excess settles where about one first guess in eight misses.
		if c.misses++; c.misses == 1 {
			g.excess = min(g.excess*1.035, 7)
		}
		step := 1 + g.excess
		if 2*found < g.k || c.misses > 2 {
			step *= step
		}
		c.guess = min(c.guess*step, maxGuess)
		return
	}
	if c.misses == 0 {
		g.excess = max(g.excess*0.995, 0.02)
	}
	if enough && bound > 0 {
		// Many ties are left to the seeker, which prunes them by row.
		if end = g.net.Hits.Thin(start, end, g.k); end-start <= 2*g.k+64 {
			g.net.Hits.SortTo(&g.best, start, end, g.k)
			g.answer(c)
			return
		}
	}
	g.seek(c)
}

func (g *guesser) seek(c *cursor) {
	before := g.work()
	g.solo.At(g.join.Queries(), g.start+c.query).Nearest(&g.best, g.searched, g.k, g.limits, &g.worker.Stats)
	g.seekWork += (g.work() - before - g.seekWork) / 2
	c.guess = 0
	g.answer(c)
}

package neighbor

import (
	"math"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const (
	guesserLeaf = 512
	maxCursors  = 16
	maxMisses   = 4
)

// A guesser is the rules for nearest neighbours. It guesses each query's k-th
// distance from the queries before it, sweeps up everything within the guess, and
// sorts that. If that is k or more, the best k are exact. If not it guesses again,
// and at last asks a seeker. So guesses decide the speed, and never the answer.
type guesser struct {
	keepAll
	join tree.Join
	out  *Neighbors
	k    int // including the query itself where that is to be skipped

	sweep   sweep.Sweep
	hits    hitList
	ends    []int64
	seeds   []int64
	cursors []cursor
	seeker  seeker

	start  int     // the leaf's first position
	radius float64 // the last k-th distance
	excess float64 // how much wider than the expected distance a guess is
	rest   int     // leaves left to the seeker, after a leaf of useless guesses
	sought int     // queries in this leaf that needed the seeker

	streakQuery, streak int // the query that spans calls of Blocks, and its hits so far
}

// A cursor works through a run of a leaf's queries. Several advance in step, to
// give the sweep a batch while each guesses from its own last answer.
type cursor struct {
	query, end int
	radius     float64
	misses     int
}

var guessers = sync.Pool{New: func() any { return new(guesser) }}

func newGuesser(w *traverse.Worker, join tree.Join, out *Neighbors) *guesser {
	g := guessers.Get().(*guesser)
	g.join, g.out, g.k = join, out, out.K
	if join.SkipsSelf() {
		g.k++
	}
	g.k = min(g.k, join.References().Len())
	g.radius, g.excess, g.rest = -1, 0.25, 0
	g.sweep.Bind(join.References().Storage(), w, g)
	return g
}

func (g *guesser) Finish() {
	g.join, g.out, g.seeker.tree = tree.Join{}, nil, nil
	g.sweep.Bind(nil, nil, nil)
	guessers.Put(g)
}

func (g *guesser) Base(q tree.Node, _ []tree.Node) {
	start, end := g.join.Queries().Span(q)
	n := end - start
	g.start, g.sought = start, 0
	g.sweep.Load(g.join.Queries().Storage().From(start), n)
	g.ends = memory.Resize(g.ends, n)

	all := cursor{end: n, radius: g.radius}
	if g.rest > 0 || g.k == 0 {
		for g.rest--; all.query < n && !g.sweep.Worker.Stopped(); {
			g.seek(&all)
		}
		return
	}
	if g.radius < 0 {
		g.seek(&all)
	}
	run := (n-1)/max(1, min(maxCursors, 4096/g.k)) + 1
	g.cursors = g.cursors[:0]
	for first := all.query; first < n; first += run {
		g.cursors = append(g.cursors, cursor{query: first, end: min(first+run, n), radius: g.radius})
	}
	for len(g.cursors) > 0 && !g.sweep.Worker.Stopped() {
		g.round()
	}
	if g.sought > n/3 {
		g.rest = 7
	}
}

// round makes one guess for each cursor.
func (g *guesser) round() {
	g.seeds, g.hits.n, g.streakQuery = g.seeds[:0], 0, -1
	for _, c := range g.cursors {
		guess := c.radius * (1 + g.excess)
		g.sweep.Bound[c.query], g.ends[c.query] = justAbove(min(guess*guess, math.MaxFloat64)), 0
		g.seeds = append(g.seeds, sweep.Visit(c.query, 0))
	}
	g.sweep.FromTop(g.seeds)

	start, live := 0, 0
	for i := range g.cursors {
		c := &g.cursors[i]
		end := max(start, int(g.ends[c.query]))
		g.judge(c, start, end)
		if start = end; c.query < c.end {
			g.cursors[live] = *c
			live++
		}
	}
	g.cursors = g.cursors[:live]
}

// Blocks gathers hits, and calls off a query whose guess was far too wide.
func (g *guesser) Blocks(visits []int64) {
	before, t := g.hits.n, g.sweep.Tree
	g.hits.reserve(len(visits))
	g.hits.n = cpu.Collect(&g.hits.Hits, before, g.ends, visits, &g.sweep.Probes, &t.Points, t.Rows)
	if last, _ := sweep.Unpack(visits[len(visits)-1]); last != g.streakQuery {
		g.streakQuery, g.streak = last, 0
	} else if g.streak += g.hits.n - before; g.streak > 16*g.k+512 {
		g.sweep.Bound[last] = 0
	}
}

// judge answers a cursor's query from its run of hits, or widens its guess.
func (g *guesser) judge(c *cursor, start, end int) {
	found := end - start
	if found < g.k && c.misses < maxMisses {
		// The excess settles where about one first guess in eight misses.
		if c.misses++; c.misses == 1 {
			g.excess = min(g.excess*1.035, 2)
		}
		step := 1 + g.excess
		if 2*found < g.k || c.misses > 2 {
			step *= step
		}
		c.radius *= step
		return
	}
	if c.misses == 0 {
		g.excess = max(g.excess*0.995, 0.01)
	}
	if found >= g.k && g.sweep.Bound[c.query] > 0 {
		// Many ties are left to the seeker, which prunes them by row.
		if end = g.hits.thin(start, end, g.k); end-start <= 2*g.k+64 {
			g.answer(c, g.hits.best(start, end, g.k))
			return
		}
	}
	g.sought++
	g.seek(c)
}

func (g *guesser) seek(c *cursor) {
	points := &g.sweep.Points
	g.seeker.point = g.seeker.point[:0]
	for axis := range points.Count {
		g.seeker.point = append(g.seeker.point, points.Data[axis*points.Stride+c.query])
	}
	c.radius = 0
	g.answer(c, g.seeker.seek(g.join.References(), g.k, &g.sweep.Worker.Stats))
}

// answer writes the result of a cursor's query, and of any copies of it that follow.
func (g *guesser) answer(c *cursor, best purego.Hits) {
	queries := g.join.Queries()
	for same := true; same; same = c.query < c.end && repeats(queries.Storage(), g.start+c.query) {
		row, skip := queries.Row(g.start+c.query), int64(-1)
		if g.join.SkipsSelf() {
			skip = int64(row)
		}
		g.out.set(row, best, skip, queries.Space())
		c.query++
	}
	if g.k == 0 {
		return
	}
	// One distance is a noisy guide to the next, so blend it with the last guess.
	if kth := math.Sqrt(best.Squared[g.k-1]); c.radius == 0 {
		c.radius = kth
	} else {
		c.radius = max(math.Sqrt(c.radius*kth), c.radius/2)
	}
	g.radius, c.misses = c.radius, 0
}

// repeats reports whether the point at a position is the same as the one before.
func repeats(t *flat.Tree, position int) bool {
	for at := position; at < len(t.Points.Data); at += t.Points.Stride {
		if t.Points.Data[at] != t.Points.Data[at-1] {
			return false
		}
	}
	return true
}

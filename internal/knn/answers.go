package knn

import (
	"math"

	"github.com/dualtree/dualtree/internal/memory"
)

// A queryRun is some queries at one place.
type queryRun struct{ start, end int }

// answer gives the last k of the best to a cursor's query, and to any copies of it that follow.
func (g *guesser) answer(c *cursor) {
	first, queries := c.query, g.join.Queries().Storage()
	for c.query++; c.query < c.end && queries.Repeats(g.start+c.query); {
		c.query++
	}
	g.answered = append(g.answered, queryRun{g.start + first, g.start + c.query})
	// Filling stands at the maximum distance, which is then the next guess.
	for g.best.N < len(g.answered)*g.k {
		g.best.Push(g.limits.under, -1)
	}
	if g.k == 0 {
		return
	}
	// One distance is a noisy guide to the next, so blend it with the last guess.
	// The mean of the bits is close to the geometric mean.
	if kth := g.best.Squared[g.best.N-1]; c.guess == 0 {
		c.guess = kth
	} else {
		last := math.Float64bits(c.guess)
		c.guess = math.Float64frombits(max((last+math.Float64bits(kth))/2, math.Float64bits(c.guess/4)))
	}
	c.misses = 0
}

// write moves the answers to the result.
func (g *guesser) write() {
	if g.out.Take != nil {
		g.divert()
	} else {
		g.store()
	}
	g.best.N, g.answered = 0, g.answered[:0]
}

func (g *guesser) store() {
	queries, rows, distances := g.join.Queries().Storage().Rows, g.best.Rows, g.best.Squared[:g.best.N]
	g.searched.Space().Distances(distances)
	for i, run := range g.answered {
		for _, query := range queries[run.start:run.end] {
			g.out.set(query, rows[i*g.k:][:g.k], distances[i*g.k:], g.join.SkipsSelf())
		}
	}
}

func (g *guesser) divert() {
	for i, run := range g.answered {
		for position := run.start; position < run.end; position++ {
			g.out.Take(position, g.best.Rows[i*g.k:][:g.k], g.best.Squared[i*g.k:][:g.k])
		}
	}
}

// prefetch starts to load the results of the queries in g.rows, which are scattered all over the output.
func (g *guesser) prefetch() {
	if g.out.Take == nil {
		memory.Prefetch(g.out.Index, g.rows, min(g.out.K, 32))
		memory.Prefetch(g.out.Distance, g.rows, min(g.out.K, 32))
	}
}

// set writes a query's row from sorted neighbours, which may end in filling.
func (o *Output) set(query int64, rows []int64, distances []float64, skipSelf bool) {
	index, distance := o.Index[int(query)*o.K:][:o.K], o.Distance[int(query)*o.K:][:o.K]
	for len(rows) > 0 && rows[len(rows)-1] < 0 {
		rows = rows[:len(rows)-1]
	}
	skip, j := int64(-1), 0
	if skipSelf {
		skip = query
	}
	for i, row := range rows {
		if row != skip && j < len(index) {
			index[j], distance[j] = int(row), distances[i]
			j++
		}
	}
	for ; j < len(index); j++ {
		index[j], distance[j] = -1, math.Inf(1)
	}
}

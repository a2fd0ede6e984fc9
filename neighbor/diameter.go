package neighbor

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// FarthestPair finds the query and the reference that are farthest apart. Of tied
// pairs it takes the lowest query row, and then the lowest reference row. Within
// one set, their distance is its diameter.
func FarthestPair(ctx context.Context, join tree.Join, opts *PairOptions) (Pair, error) {
	if err := checkPairs(ctx, join); err != nil {
		return Pair{}, err
	}
	run := zero.IfNil(opts).Run
	if splitsByAxis(join) {
		return diameterByAxis(ctx, join, run)
	}
	return diameter(ctx, join, run)
}

func diameter(ctx context.Context, join tree.Join, run traverse.Run) (Pair, error) {
	c := &contest{join: join, record: recordAt(0, true)}
	if join.Queries().Len() <= fewQueries {
		return c.searchEach(ctx, run, (*screen).farthest)
	}
	c.hop(run.Stats)
	var m *mirror
	queries, references := join.Queries(), join.References()
	if _, most := queries.NodeBounds(queries.Root(), references, references.Root()); most >= c.barFor(queries.Root()) {
		m = newMirror(join)
		defer m.release()
	}
	return c.run(ctx, traverse.Problem{
		Rules: func(w *traverse.Worker) traverse.Rules {
			r := diameterRules{c.newScreen(w), m}
			r.sweep.Bind(references.Storage(), w, r)
			r.sweep.Beyond = true
			return r
		},
		QueryLeaf: 32, ReferenceLeaf: 64,
	}, run)
}

// hop starts a contest by going to the farthest point of the other set, and back.
func (c *contest) hop(stats *traverse.Stats) {
	var w traverse.Worker
	s := c.newScreen(&w)
	defer s.Finish()
	queries, references := c.join.Queries(), c.join.References()
	there := s.farthest(positionOf(queries, 0))
	c.offer(there)
	s.solo.At(references, positionOf(references, there.reference)).Farthest(&s.solo.Found, queries, 1, &w.Stats)
	c.offer(s.farthest(positionOf(queries, int(s.solo.Found.Rows[0]))))
	stats.Add(&w.Stats)
}

// diameterRules look for queries that have a reference at or over their bar.
type diameterRules struct {
	*screen
	mirror *mirror
}

func (r diameterRules) Score(q tree.Node, pairs *traverse.Pairs) {
	bar := r.barFor(q)
	for i, far := range pairs.Far {
		if far < bar || r.mirror != nil && r.mirror.far(q, pairs.Nodes[i]) < bar {
			pairs.Verdicts[i] = traverse.Done
		} else if pairs.Near[i] >= bar {
			pairs.Verdicts[i] = traverse.Keep
		}
	}
}

func (r diameterRules) Base(q tree.Node, references []tree.Node) {
	if len(references) == 0 {
		return
	}
	r.load(q)
	r.sweep.FromNodes(references)
	r.keep(math.MinInt64, -1)
	r.challenge(r.farthest)
}

// Blocks counts down for each reference that is not under its query's bound.
func (r diameterRules) Blocks(visits []int64) {
	r.tallier.Blocks(visits)
	for _, v := range visits {
		query, block := sweep.Unpack(v)
		start, end := r.sweep.Tree.Span(0, block)
		r.counts[query] -= int64(end - start)
	}
	for _, v := range visits {
		if query, _ := sweep.Unpack(v); r.counts[query] < 0 {
			r.retire(query)
		}
	}
}

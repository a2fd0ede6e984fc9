package neighbor

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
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
	run := orDefault(opts).Run
	if splitsByAxis(join) {
		return diameterByAxis(ctx, join, run)
	}
	return diameter(ctx, join, run)
}

func diameter(ctx context.Context, join tree.Join, run traverse.Run) (Pair, error) {
	c := &contest{join: join, record: recordAt(0, true)}
	if join.Queries().Len() <= fewQueries {
		return c.run(ctx, traverse.Problem{Rules: func(w *traverse.Worker) traverse.Rules { return scanRules{screen: c.newScreen(w)} }}, run)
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

// fewQueries cost less to scan for than a start and a mirror do.
const fewQueries = 4

// scanRules measure every pair.
type scanRules struct {
	keepAll
	*screen
}

func (r scanRules) Base(q tree.Node, references []tree.Node) {
	r.load(q)
	r.challenge(func(position int) claim { return r.farthest(position, references...) })
}

// hop starts a contest by going to the farthest point of the other set, and back.
func (c *contest) hop(stats *traverse.Stats) {
	var w traverse.Worker
	s := c.newScreen(&w)
	defer s.Finish()
	queries, references := c.join.Queries(), c.join.References()
	position := c.firstQuery()
	squared, reference := s.scan(queries, position, references, references.Root())
	c.offer(claim{squared, queries.Row(position), references.Row(reference)})
	_, position = s.scan(references, reference, queries, queries.Root())
	c.offer(s.farthest(position, references.Root()))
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
	r.challenge(func(position int) claim { return r.farthest(position, references...) })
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

// farthest returns a query's claim on its farthest reference in some nodes.
func (s *screen) farthest(position int, nodes ...tree.Node) claim {
	queries, references := s.join.Queries(), s.join.References()
	squared, reference := s.scan(queries, position, references, nodes...)
	return claim{squared, queries.Row(position), references.Row(reference)}
}

// scan returns the position, among some nodes of to, that is farthest from a point
// of from. If they hold only the point's own row, the squared distance is negative.
func (s *screen) scan(from *tree.Tree, position int, to *tree.Tree, nodes ...tree.Node) (squared float64, farthest int) {
	const chunk = 512
	point, own := from.Storage().From(position), -1
	if s.join.SkipsSelf() {
		own = position
	}
	squared, s.tile = math.Inf(-1), memory.Resize(s.tile, 2*chunk)
	for _, n := range nodes {
		start, end := to.Span(n)
		s.sweep.Worker.Stats.Pairs += int64(end - start)
		for count := 0; start < end; start += count {
			count, s.visits = min(chunk, end-start), s.visits[:0]
			for block := range memory.Blocks(count) {
				s.visits = append(s.visits, sweep.Visit(0, start/flat.Lanes+block))
			}
			cpu.Distances(s.tile, s.visits, &point, &to.Storage().Points)
			if _, rivals := cpu.Sieve(s.tile[chunk:], s.tile[:count], squared, math.Inf(1)); rivals == 0 {
				continue
			}
			for i, d := range s.tile[:count] {
				if d >= squared && (d > squared || to.Row(start+i) < to.Row(farthest)) && start+i != own {
					squared, farthest = d, start+i
				}
			}
		}
	}
	return squared, farthest
}

package neighbor

import (
	"cmp"
	"context"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// DirectedHausdorff finds the query that is farthest from its nearest reference,
// and that reference. Ties go to the lowest query row, and then the lowest
// reference row. With [tree.Others], that is a set's most isolated point.
func DirectedHausdorff(ctx context.Context, join tree.Join, opts *PairOptions) (Pair, error) {
	if err := checkPairs(ctx, join); err != nil {
		return Pair{}, err
	}
	c := &contest{join: join, record: recordAt(0, true)}
	return c.hausdorff(ctx, zero.IfNil(opts).Run)
}

// Hausdorff is the greater of [DirectedHausdorff] from the queries and from the
// references. If they tie, it is the pair with the lower query row, and then the
// lower reference row. Progress counts the points of both sets.
func Hausdorff(ctx context.Context, join tree.Join, opts *PairOptions) (Pair, error) {
	queries, references := join.Queries(), join.References()
	if queries == references {
		return DirectedHausdorff(ctx, join, opts)
	}
	if err := checkPairs(ctx, join); err != nil {
		return Pair{}, err
	}
	run, total := zero.IfNil(opts).Run, queries.Len()+references.Len()
	forward := &contest{join: join, record: recordAt(0, true)}
	there, err := forward.hausdorff(ctx, continuing(run, 0, total))
	if err != nil {
		return Pair{}, err
	}
	reverse := &contest{join: tree.Cross(references, queries), record: recordAt(forward.record.squared, true)}
	back, err := reverse.hausdorff(ctx, continuing(run, queries.Len(), total))
	if err != nil {
		return Pair{}, err
	}
	back.Query, back.Reference = back.Reference, back.Query
	if reverse.record.squared > forward.record.squared || cmp.Or(back.Query-there.Query, back.Reference-there.Reference) < 0 {
		return back, nil
	}
	return there, nil
}

// continuing makes a traversal report its progress as part of a longer job.
func continuing(run traverse.Run, before, total int) traverse.Run {
	if report := run.Progress; report != nil {
		run.Progress = func(done, _ int) { report(before+done, total) }
	}
	return run
}

func (c *contest) hausdorff(ctx context.Context, run traverse.Run) (Pair, error) {
	if c.join.Queries().Len() <= fewQueries {
		return c.searchEach(ctx, run, (*screen).nearest)
	}
	c.sampleNearest(ctx, run.Stats)
	return c.run(ctx, traverse.Problem{
		Rules:     func(w *traverse.Worker) traverse.Rules { return hausdorffRules{c.newScreen(w)} },
		QueryLeaf: 128,
	}, run)
}

// hausdorffRules look for queries that have no reference under their bar.
type hausdorffRules struct{ *screen }

// Score only ever sees the root. It drops q if one block of references, found
// near its first point, is under the bar for all its points.
func (r hausdorffRules) Score(q tree.Node, pairs *traverse.Pairs) {
	queries, references := r.join.Queries(), r.join.References()
	start, _ := queries.Span(q)
	r.sweep.Load(queries.Storage().From(start), 1)
	r.visits = append(r.visits[:0], sweep.Visit(0, 0))
	r.sweep.Locate(r.visits)
	block := r.visits[0]
	pairs.Verdicts[0] = traverse.Keep
	if _, far := queries.NodeBounds(q, references, block); far < r.barFor(q) && references.Count(block) > ownRows(r.join) {
		pairs.Verdicts[0] = traverse.Done
	}
}

func (r hausdorffRules) Base(q tree.Node, references []tree.Node) {
	if len(references) == 0 {
		return
	}
	r.load(q)
	if len(r.live) == 0 {
		return
	}
	// Any reference under the bar will do, and one block nearby usually has one.
	r.visits = append(r.visits[:0], r.live...)
	r.sweep.Locate(r.visits)
	r.Blocks(r.visits)
	r.sweep.Worker.Stats.Pairs += int64(len(r.visits)) * flat.Lanes
	r.keep(0, r.enough-1)

	clear(r.counts)
	r.sweep.FromTop(r.live)
	r.keep(0, r.enough-1)
	r.challenge(r.nearest)
}

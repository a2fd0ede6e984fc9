package neighbor

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// ClosestPair finds the query and the reference that are nearest each other. Of
// tied pairs it takes the lowest query row, and then the lowest reference row.
// For the closest pair within one set, join it with [tree.Others].
func ClosestPair(ctx context.Context, join tree.Join, opts *PairOptions) (Pair, error) {
	if err := checkPairs(ctx, join); err != nil {
		return Pair{}, err
	}
	run := zero.IfNil(opts).Run
	c := &contest{join: join, record: recordAt(math.MaxFloat64, false)}
	if join.Queries().Len() <= fewQueries {
		return c.searchEach(ctx, run, (*screen).nearest)
	}
	c.sampleNearest(ctx, run.Stats)
	b := balls{join: join, common: c.record.squared}
	if err := b.pack(ctx, run.Workers); err != nil {
		return Pair{}, err
	}
	defer b.panels.Release()
	return c.run(ctx, traverse.Problem{
		Rules: func(w *traverse.Worker) traverse.Rules {
			s := c.newScreen(w)
			s.scanner.Bind(b.panels)
			return closestRules{s}
		},
		QueryLeaf: 64, ReferenceLeaf: 64,
	}, run)
}

// closestRules look for queries that have a reference under their bar.
type closestRules struct{ *screen }

// wide reports whether pairs of boxes would rule out too little to be worth testing.
func (r closestRules) wide() bool { return r.join.References().Axes() >= flat.WideAxes }

func (r closestRules) Score(q tree.Node, pairs *traverse.Pairs) {
	bar := r.barFor(q)
	for i, near := range pairs.Near {
		if near >= bar {
			pairs.Verdicts[i] = traverse.Done
		} else if pairs.Far[i] < bar || r.wide() {
			pairs.Verdicts[i] = traverse.Keep
		}
	}
}

func (r closestRules) Base(q tree.Node, references []tree.Node) {
	if len(references) == 0 {
		return
	}
	r.load(q)
	if r.wide() {
		r.asked = append(r.asked, r.live...)
		r.batch.run()
	} else {
		r.sweep.FromNodes(references)
	}
	r.keep(r.enough, math.MaxInt64)
	r.challenge(r.nearest)
}

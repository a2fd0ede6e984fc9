package traverse_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// An audit is rules that give arbitrary verdicts, and add up a tag for every
// reference that is settled. Each query must end with the sum of all the tags.
type audit struct {
	traverse.Problem
	tags           []uint64 // running sums by position
	byNode, byRow  []uint64
	faults, active atomic.Int64
	scores, prunes atomic.Int64
}

func newAudit(join tree.Join, queryLeaf, referenceLeaf int) *audit {
	a := &audit{tags: []uint64{0}, byNode: make([]uint64, join.Queries().Nodes()), byRow: make([]uint64, join.Queries().Len())}
	a.Problem = traverse.Problem{Join: join, QueryLeaf: queryLeaf, ReferenceLeaf: referenceLeaf, Rules: func(*traverse.Worker) traverse.Rules {
		a.active.Add(1)
		return a
	}}
	r := oracle.Random(1)
	for i := range join.References().Len() {
		a.tags = append(a.tags, a.tags[i]+r.Uint64())
	}
	return a
}

func (a *audit) settle(q, r tree.Node) {
	start, end := a.Join.References().Span(r)
	a.byNode[q] += a.tags[end] - a.tags[start]
}

func (a *audit) Inherit(q, parent tree.Node) { a.byNode[q] = a.byNode[parent] }

func (a *audit) Finish() { a.active.Add(-1) }

func (a *audit) Score(q tree.Node, pairs *traverse.Pairs) {
	for i, r := range pairs.Nodes {
		near, far := a.Join.References().NodeBounds(r, a.Join.Queries(), q)
		size := 0.0
		for axis := range a.Join.References().Axes() {
			lo, hi := a.Join.References().Box(r, axis)
			size += float64((hi - lo) * (hi - lo))
		}
		if pairs.Near[i] != near || pairs.Far[i] != far || pairs.Size[i] != size || pairs.Verdicts[i] != traverse.Refine {
			a.faults.Add(1)
		}
		a.scores.Add(1)
		if pairs.Verdicts[i] = traverse.Verdict(uint64(q<<20+r+1) * 0x9e3779b97f4a7c15 >> 62); pairs.Verdicts[i] == traverse.Done {
			a.prunes.Add(1)
			a.settle(q, r)
		}
	}
}

func (a *audit) Base(q tree.Node, references []tree.Node) {
	for _, r := range references {
		a.settle(q, r)
	}
	start, end := a.Join.Queries().Span(q)
	if end-start > max(a.QueryLeaf, 8) {
		a.faults.Add(1)
	}
	for i := start; i < end; i++ {
		a.byRow[a.Join.Queries().Row(i)] += a.byNode[q] + 1
	}
}

func TestDualSettlesEveryPairOnce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		join := oracle.DrawCase(t, 1100).Join
		queryLeaf, referenceLeaf := oracle.Pick(t, "query leaf", 32, 1, 100), oracle.Pick(t, "reference leaf", 0, 1, 100)
		var first traverse.Stats
		for _, workers := range []int{1, 4} {
			var stats traverse.Stats
			a := newAudit(join, queryLeaf, referenceLeaf)
			if err := traverse.Dual(t.Context(), a.Problem, traverse.Run{Workers: workers, Stats: &stats}); err != nil {
				t.Fatal(err)
			}
			if row := slices.IndexFunc(a.byRow, func(sum uint64) bool { return sum != a.tags[len(a.tags)-1]+1 }); row >= 0 {
				t.Fatalf("%d workers: query %d missed or repeated a reference", workers, row)
			}
			if a.faults.Load() != 0 || a.active.Load() != 0 {
				t.Fatalf("%d workers: %d faulty calls, %d rules unfinished", workers, a.faults.Load(), a.active.Load())
			}
			if workers == 1 {
				first = traverse.Stats{Scores: a.scores.Load(), Prunes: a.prunes.Load()}
			}
			if stats != first {
				t.Fatalf("%d workers: got %+v, want %+v", workers, stats, first)
			}
		}
	})
}

// opener prunes nothing.
type opener struct{}

func (opener) Score(tree.Node, *traverse.Pairs) {}
func (opener) Base(tree.Node, []tree.Node)      {}

func TestRun(t *testing.T) {
	oracle.CheckRun(t, tree.All(oracle.Generate("uniform", 4000, 2, 1).Tree(0)), func(ctx context.Context, join tree.Join, run traverse.Run) error {
		return traverse.Dual(ctx, traverse.Problem{Join: join, Rules: func(*traverse.Worker) traverse.Rules { return opener{} }}, run)
	})
}

func TestDualNeedsAJoinAndRules(t *testing.T) {
	join := tree.All(oracle.Generate("uniform", 1, 1, 1).Tree(0))
	for i, p := range []traverse.Problem{{Join: join}, {Rules: newAudit(join, 0, 0).Rules}} {
		if err := traverse.Dual(t.Context(), p, traverse.Run{}); !errors.Is(err, tree.ErrArgument) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}

// A gatherer lists the rows of the leaves that come within a bound.
type gatherer struct {
	tree          *tree.Tree
	bound         float64
	enter, faulty bool
	point         []float64
	rows          []int
}

func (g *gatherer) Bound() float64 { return g.bound }

func (g *gatherer) Enter(n tree.Node, near float64) bool {
	want, _ := g.tree.PointBounds(n, g.point)
	g.faulty = g.faulty || near != want || near > g.bound
	return g.enter
}

func (g *gatherer) Leaf(n tree.Node) {
	for i, end := g.tree.Span(n); i < end; i++ {
		g.rows = append(g.rows, g.tree.Row(i))
	}
}

func TestSingleReachesAllWithinTheBound(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		c := oracle.DrawCase(t, oracle.Scale(1000))
		references, bound := c.Join.References(), oracle.Pick(t, "bound", c.DrawPair(t).Squared, 0, math.Inf(1))
		for _, q := range c.Sample(3) {
			g := &gatherer{tree: references, bound: bound, enter: true, point: oracle.Must(references.Embed(nil, c.Queries.Row(q)))}
			traverse.Single(references, g.point, g, nil)
			slices.Sort(g.rows)
			if g.faulty || len(slices.Compact(slices.Clone(g.rows))) != len(g.rows) {
				t.Fatalf("query %d: a node was entered wrongly or twice", q)
			}
			for row, squared := range c.Pairs(q) {
				if _, found := slices.BinarySearch(g.rows, row); squared <= bound && !found {
					t.Fatalf("query %d missed row %d", q, row)
				}
			}
		}
	})
}

func TestSingleStopsWhenTold(t *testing.T) {
	references := oracle.Generate("uniform", 500, 2, 1).Tree(0)
	for _, g := range []gatherer{{bound: math.Inf(1)}, {bound: -1, enter: true}, {bound: math.Inf(-1), enter: true}} {
		var stats traverse.Stats
		g.tree, g.point = references, []float64{0.5, 0.5}
		traverse.Single(references, g.point, &g, &stats)
		if len(g.rows) > 0 || stats.Scores == 0 || stats.Prunes != stats.Scores {
			t.Errorf("bound %g: reached %d rows, with %+v", g.bound, len(g.rows), stats)
		}
	}
}

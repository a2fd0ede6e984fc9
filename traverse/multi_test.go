package traverse_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A tupleAudit settles question 1 in arbitrary tuples, and leaves question 0 to Base.
// For each, it adds up a tag for every set, which must give that of the roots.
type tupleAudit struct {
	trees     []*tree.Tree
	sums, out *[2]uint64
	t         *rapid.T
}

// tag sums, over a tuple's sets, the product of a hash of each position.
func (a *tupleAudit) tag(nodes []tree.Node) uint64 {
	type place struct {
		tree *tree.Tree
		node tree.Node
	}
	copies, product := map[place]int{}, uint64(1)
	for slot, t := range a.trees {
		copies[place{t, nodes[slot]}]++
	}
	for p, m := range copies {
		subsets := [traverse.MaxSlots + 1]uint64{1}
		for i, end := p.tree.Span(p.node); i < end; i++ {
			for size := m; size > 0; size-- {
				subsets[size] += subsets[size-1] * (uint64(i*i+1)*0x9e3779b97f4a7c15 | 1)
			}
		}
		product *= subsets[m]
	}
	return product
}

func (a *tupleAudit) Score(t *traverse.Tuple) {
	for j, other := range a.trees {
		for i, own := range a.trees[:j] {
			if near, far := own.NodeBounds(t.Nodes[i], other, t.Nodes[j]); near != t.Near[i][j] || far != t.Far[i][j] {
				a.t.Errorf("slots %d and %d of %v have stale bounds", i, j, t.Nodes)
			}
		}
	}
	if len(t.Open) == 2 && (t.Nodes[0]+t.Nodes[1])%5 == 1 {
		a.sums[1], t.Open = a.sums[1]+a.tag(t.Nodes[:]), t.Open[:1]
	}
}

func (a *tupleAudit) Base(t *traverse.Tuple) {
	for _, question := range t.Open {
		a.sums[question] += a.tag(t.Nodes[:])
	}
}

func (a *tupleAudit) Finish() { a.out[0], a.out[1] = a.out[0]+a.sums[0], a.out[1]+a.sums[1] }

func TestMultiReachesEverySetOnce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		n, frame := rapid.IntRange(2, traverse.MaxSlots).Draw(t, "slots"), oracle.DrawFrame(t).DrawMetric(t)
		sources := []*tree.Tree{frame.Draw(t, 60).Tree(0), frame.Draw(t, 20).Tree(0)}
		trees := rapid.SliceOfN(rapid.SampledFrom(sources), n, n).Draw(t, "trees")
		var got, want [2]uint64
		left := 0
		err := traverse.Multi(context.Background(), traverse.TupleProblem{
			Trees: trees, Questions: 2, Leaves: [traverse.MaxSlots]int(slices.Repeat([]int{4 * n}, traverse.MaxSlots)),
			Rules: func(*traverse.Worker) traverse.TupleRules { return &tupleAudit{trees, new([2]uint64), &got, t} },
		}, traverse.Run{Workers: rapid.IntRange(1, 4).Draw(t, "workers"), Progress: func(done, total int) { left = total - done }})
		if !slices.ContainsFunc(trees, func(t *tree.Tree) bool { return t.Len() == 0 }) {
			var roots []tree.Node
			for _, t := range trees {
				roots = append(roots, t.Root())
			}
			all := (&tupleAudit{trees: trees}).tag(roots)
			want = [2]uint64{all, all}
		}
		if err != nil || got != want || left != 0 {
			t.Fatalf("got %v and %v with %d of the progress left, want %v", got, err, left, want)
		}
	})
}

// refineAll is rules that settle nothing.
type refineAll struct{}

func (refineAll) Score(*traverse.Tuple) {}
func (refineAll) Base(*traverse.Tuple)  {}

func TestMultiHonoursItsRun(t *testing.T) {
	points := oracle.Generate("uniform", 2000, 2, 1).Tree(0)
	p := traverse.TupleProblem{Trees: []*tree.Tree{points, points, points}, Rules: func(*traverse.Worker) traverse.TupleRules { return refineAll{} }}
	var alone traverse.Stats
	for _, workers := range []int{1, 3} {
		var full, cut traverse.Stats
		if err := traverse.Multi(t.Context(), p, traverse.Run{Workers: workers, Stats: &full}); err != nil || workers > 1 && full != alone {
			t.Errorf("%d workers: got %v after %+v, but one did %+v", workers, err, full, alone)
		}
		alone = full
		ctx, cancel := context.WithCancel(t.Context())
		err := traverse.Multi(ctx, p, traverse.Run{Workers: workers, Stats: &cut, Progress: func(int, int) { cancel() }})
		if cancel(); !errors.Is(err, context.Canceled) || 2*cut.Scores >= full.Scores {
			t.Errorf("%d workers: cancelling gave %v after %+v of %+v", workers, err, cut, full)
		}
		fail := traverse.Run{Workers: workers, Progress: func(int, int) { panic("from the callback") }}
		if got := oracle.Recovered(func() { _ = traverse.Multi(t.Context(), p, fail) }); got != "from the callback" {
			t.Errorf("%d workers: recovered %v", workers, got)
		}
	}
	for _, bad := range []traverse.TupleProblem{{Trees: p.Trees}, {Trees: p.Trees[:1], Rules: p.Rules}, {Trees: []*tree.Tree{points, nil}, Rules: p.Rules}} {
		if err := traverse.Multi(t.Context(), bad, traverse.Run{}); !errors.Is(err, tree.ErrArgument) {
			t.Errorf("%d trees: got %v", len(bad.Trees), err)
		}
	}
}

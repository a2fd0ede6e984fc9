package neighbor

import (
	"context"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// CountOptions adjusts a count. nil gives the defaults.
type CountOptions struct {
	traverse.Run
	// Inclusive also counts references at exactly the radius.
	Inclusive bool
	// Into is a result to be overwritten, in its own memory if that is large enough.
	Into []int
}

// Count counts each query's references within a radius.
func Count(ctx context.Context, join tree.Join, radius float64, opts *CountOptions) ([]int, error) {
	o := orDefault(opts)
	if err := join.Check(); err != nil {
		return nil, err
	}
	if err := checkRadius(radius); err != nil {
		return nil, err
	}
	out := memory.Resize(o.Into, join.Queries().Len())
	threshold := join.Queries().Space().Threshold(radius, o.Inclusive)
	err := traverse.Dual(ctx, traverse.Problem{
		Join: join,
		Rules: func(w *traverse.Worker) traverse.Rules {
			c := counters.Get().(*counter)
			c.join, c.threshold, c.out = join, threshold, out
			c.sweep.Bind(join.References().Storage(), w, c)
			return c
		},
		QueryLeaf: 64,
	}, o.Run)
	if err != nil {
		return nil, err
	}
	return out, nil
}

// CountTo counts the references within a radius of p.
func CountTo(references *tree.Tree, p []float64, radius float64, opts *CountOptions) (int, error) {
	o := orDefault(opts)
	if err := checkRadius(radius); err != nil {
		return 0, err
	}
	c := counters.Get().(*counter)
	defer c.Finish()
	var err error
	if c.point, err = references.Embed(c.point[:0], p); err != nil {
		return 0, err
	}
	c.threshold, c.alone = references.Space().Threshold(radius, o.Inclusive), traverse.Worker{}
	c.sweep.Bind(references.Storage(), &c.alone, c)
	c.count(purego.Columns{Data: c.point, Stride: 1, Count: len(c.point)}, 1)
	o.Stats.Add(&c.alone.Stats)
	return int(c.counts[0]), nil
}

// A counter is the rules for a range count. Its sweep drops the nodes wholly
// outside the radius, and counts those wholly inside without opening them.
type counter struct {
	keepAll
	join      tree.Join
	threshold float64
	out       []int

	sweep  sweep.Sweep
	counts []int64
	seeds  []int64
	point  []float64
	alone  traverse.Worker
}

var counters = sync.Pool{New: func() any { return new(counter) }}

func (c *counter) Finish() {
	c.join, c.out = tree.Join{}, nil
	c.sweep.Bind(nil, nil, nil)
	counters.Put(c)
}

func (c *counter) Base(q tree.Node, _ []tree.Node) {
	queries := c.join.Queries()
	start, end := queries.Span(q)
	c.count(queries.Storage().From(start), end-start)
	self := 0
	if c.join.SkipsSelf() && c.threshold > 0 {
		self = 1
	}
	for i, n := range c.counts {
		c.out[queries.Row(start+i)] = int(n) - self
	}
}

func (c *counter) count(queries purego.Columns, n int) {
	c.sweep.Load(queries, n)
	c.counts, c.seeds = memory.Resize(c.counts, n), memory.Resize(c.seeds, n)
	for i := range n {
		c.sweep.Bound[i], c.counts[i], c.seeds[i] = c.threshold, 0, sweep.Visit(i, 0)
	}
	c.sweep.FromTop(c.seeds)
}

func (c *counter) Blocks(visits []int64) {
	t := c.sweep.Tree
	cpu.Tally(c.counts, visits, &c.sweep.Probes, &t.Points, t.Rows)
}

func (c *counter) Inside(height int, visits []int64) {
	for _, v := range visits {
		query, index := sweep.Unpack(v)
		start, end := c.sweep.Tree.Span(height, index)
		c.counts[query] += int64(end - start)
	}
}

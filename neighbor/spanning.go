package neighbor

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Edges lists the edges of a spanning tree, shortest first. Edge i joins row
// From[i] to the higher row To[i].
type Edges struct {
	From, To []int
	Length   []float64
}

// Len returns the number of edges.
func (e *Edges) Len() int { return len(zero.IfNil(e).Length) }

// SpanningOptions adjusts a spanning tree. nil gives the defaults.
type SpanningOptions struct {
	traverse.Run
	// Core, if above 0, makes lengths mutual reachability distances, as HDBSCAN
	// needs: the greatest of the distance and the two points' core distances. A
	// point's core distance is to its Core-th nearest neighbour, not counting itself.
	Core int
}

// SpanningTree finds the minimum spanning tree of t's points, in t's space.
//
// Edges are ordered by length, then by the distance between their ends, both
// before any square root, and then by From and To. Just one tree is least in that
// order, so ties never make the answer vary. Progress is an estimate, counted in points.
func SpanningTree(ctx context.Context, t *tree.Tree, opts *SpanningOptions) (*Edges, error) {
	o := orDefault(opts)
	if err := tree.Others(t).Check(); err != nil {
		return nil, err
	}
	if others := max(t.Len()-1, 0); o.Core < 0 || o.Core > others {
		return nil, fmt.Errorf("%w: Core is %d, not from 0 to the %d other points", tree.ErrArgument, o.Core, others)
	}
	n, reported := t.Len(), 0
	report := func(fraction float64) {
		if done := int(fraction * float64(n)); o.Progress != nil && done > reported {
			reported = done
			o.Progress(done, n)
		}
	}
	run := o.Run
	run.Progress = func(done, _ int) { report(float64(done) / float64(2*n)) }
	g, err := newGraph(ctx, t, o.Core, run)
	if err != nil {
		return nil, err
	}
	run.Progress = nil
	f := newForest(g)
	for len(f.parts) > 1 {
		if err := f.grow(ctx, run); err != nil {
			return nil, err
		}
		// Each round divides the number of components by about the same factor.
		report(1 - math.Log(float64(len(f.parts)))/math.Log(float64(n))/2)
	}
	report(1)
	return g.export(f.edges), nil
}

// export sorts edges, and puts them in the caller's terms.
func (g *graph) export(edges []edge) *Edges {
	edges = sortEdges(edges)
	n := len(edges)
	out := &Edges{memory.Resize[int](nil, n), memory.Resize[int](nil, n), memory.Resize[float64](nil, n)}
	for i, e := range edges {
		out.From[i], out.To[i], out.Length[i] = int(e.low), int(e.high), e.weight
	}
	g.tree.Space().Distances(out.Length)
	return out
}

// sortEdges is several times as quick as a comparison sort. It sorts by the weights'
// leading bits, a digit at a time, and compares only the edges that share them.
func sortEdges(edges []edge) []edge {
	const digit, digits = 11, 3
	key := func(e edge) uint64 { return math.Float64bits(e.weight) >> (63 - digit*digits) }
	var starts [digits][1 << digit]int
	for _, e := range edges {
		for d := range starts {
			starts[d][key(e)>>(d*digit)%(1<<digit)]++
		}
	}
	spare := memory.Resize[edge](nil, len(edges))
	for d := range starts {
		next, sum := &starts[d], 0
		for i, count := range next {
			next[i], sum = sum, sum+count
		}
		for _, e := range edges {
			at := &next[key(e)>>(d*digit)%(1<<digit)]
			spare[*at] = e
			*at++
		}
		edges, spare = spare, edges
	}
	for start, end := 0, 1; start < len(edges); start, end = end, end+1 {
		for end < len(edges) && key(edges[end]) == key(edges[start]) {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(edges[start:end], edge.compare)
		}
	}
	return edges
}

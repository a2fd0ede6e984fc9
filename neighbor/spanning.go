package neighbor

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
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
	o := *zero.IfNil(opts)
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
	f := newForest(g, run.Workers)
	for len(f.parts) > 1 {
		if err := f.grow(ctx, run); err != nil {
			return nil, err
		}
		// Each round divides the number of components by about the same factor.
		report(1 - math.Log(float64(len(f.parts)))/math.Log(float64(n))/2)
	}
	report(1)
	return g.export(ctx, f.edges, run.Workers)
}

// export sorts edges, and puts them in the caller's terms. Each worker takes a range of weights.
func (g *graph) export(ctx context.Context, edges []edge, workers int) (*Edges, error) {
	const most = 8 // workers, as each reads all the edges
	n := len(edges)
	workers = min(parallel.Workers(workers, n, plotGrain), most)
	var sample []float64
	for i := 0; i < n; i += n/1024 + 1 {
		sample = append(sample, edges[i].weight)
	}
	slices.Sort(sample)
	limits := []float64{0}
	for i := 1; i < workers; i++ {
		limits = append(limits, sample[i*len(sample)/workers])
	}
	limits = append(limits, math.Inf(1))

	out := &Edges{memory.Resize[int](nil, n), memory.Resize[int](nil, n), memory.Resize[float64](nil, n)}
	err := parallel.For(ctx, workers, workers, 1, func(i, _ int) {
		own, start := edges, 0
		if workers > 1 {
			own, start = between(edges, limits[i], limits[i+1])
		}
		for j, e := range sortEdges(own) {
			out.From[start+j], out.To[start+j], out.Length[start+j] = int(e.low), int(e.high), e.weight
		}
		g.tree.Space().Distances(out.Length[start:][:len(own)])
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

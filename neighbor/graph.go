package neighbor

import (
	"context"
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/check"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/knn"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// listLength returns how many neighbours to list. More would cost more than the
// searches that they save.
func listLength(core int) int { return min(max(core+4, 6), 24) }

// A graph lists each point's nearest neighbours, which hold nearly all the edges of
// a spanning tree. Points are named by their positions, so that neighbours are
// close in memory.
type graph struct {
	tree *tree.Tree
	rows []int64

	k       int
	listed  []int32   // k for each point, nearest first
	squared []float64 // their distances
	// horizon is a weight that no unlisted edge from a point to another component is
	// under. Searches raise it. It is infinite where no such edge can be in the tree.
	horizon []float64
	// core holds each point's squared core distance, and leastCore each node's
	// least. They are nil for plain distances.
	core, leastCore []float64
}

func newGraph(ctx context.Context, t *tree.Tree, core int, run traverse.Run) (*graph, error) {
	n := t.Len()
	g := &graph{tree: t, rows: t.Storage().Rows, k: max(0, min(listLength(core), n-1))}
	if err := check.Size(neighborBytes*float64(n)*float64(g.k), math.MaxInt64); err != nil {
		return nil, err
	}
	g.listed, g.squared = memory.Resize(g.listed, n*g.k), memory.Resize(g.squared, n*g.k)
	g.horizon = memory.Resize(g.horizon, n)
	if core > 0 {
		g.core = memory.Resize(g.core, n)
	}
	positions := memory.Resize[int32](nil, n)
	for position, row := range g.rows[:n] {
		positions[row] = int32(position)
	}
	lists := knn.Output{K: max(g.k, core, 1), Take: func(point int, rows []int64, squared []float64) {
		g.list(point, rows, squared, positions, core)
	}}
	if err := knn.NewJob(tree.Others(t), t, knn.NoLimits(), lists).Nearest(ctx, run); err != nil {
		return nil, err
	}
	if core > 0 {
		g.leastCore = make([]float64, t.Nodes())
		foldUp(t.Storage(), g.leastCore, g.core, slices.Min)
	}
	// In a loop of their own, these scattered reads overlap.
	return g, parallel.For(ctx, run.Workers, len(g.listed), 1<<16, func(start, end int) {
		listed := g.listed[start:end]
		for i, row := range listed {
			listed[i] = positions[row]
		}
	})
}

// list takes a point's sorted neighbours, as rows. They are one too many, and may include itself.
func (g *graph) list(point int, rows []int64, squared []float64, positions []int32, core int) {
	own, listed, distances := g.rows[point], g.listed[point*g.k:][:g.k], g.squared[point*g.k:][:g.k]
	from := 0
	for i := range listed {
		if rows[from] == own {
			from++
		}
		listed[i], distances[i] = int32(rows[from]), squared[from]
		from++
	}
	g.horizon[point] = max(squared[g.k], squared[core])
	if core > 0 {
		g.core[point] = squared[core]
	}
	// A copy of a lower row is a leaf that hangs from it.
	if rows[0] < own && g.tree.Storage().Coincide(point, int(positions[rows[0]])) {
		g.horizon[point] = math.Inf(1)
	}
}

// weigh returns the weight of the edge between two points.
func (g *graph) weigh(point, other int32, squared float64) float64 {
	if g.core == nil {
		return squared
	}
	return max(squared, g.core[point], g.core[other])
}

// lastListed returns an edge that comes before all those that a point's horizon bounds.
func (g *graph) lastListed(point int) edge {
	last := (point+1)*g.k - 1
	return newEdge(g.horizon[point], g.squared[last], g.rows[point], g.rows[g.listed[last]])
}

// foldUp gives each node that is not empty the fold of its points' values.
func foldUp[T any](t *flat.Tree, nodes, points []T, fold func([]T) T) {
	count := memory.Blocks(t.Len)
	for block := range count {
		start, end := t.Span(0, block)
		nodes[block] = fold(points[start:end])
	}
	for height := range t.Top {
		children, parents := nodes[t.Base[height]:], nodes[t.Base[height+1]:]
		for left := 0; left < count; left += 2 {
			parents[left/2] = fold(children[left:min(left+2, count)])
		}
		count = (count + 1) / 2
	}
}

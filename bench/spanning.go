package main

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
)

// Brute force cannot afford a whole spanning tree. It checks that a point's shortest
// edge is as long as the way to its nearest neighbour.
func spanningTree(w *workload, run traverse.Run) solver {
	return func() (answer, error) {
		edges, err := neighbor.SpanningTree(context.Background(), w.tree, &neighbor.SpanningOptions{Run: run})
		return func(dst []float64, query int) []float64 {
			for i, length := range edges.Length {
				if edges.From[i] == query || edges.To[i] == query {
					return append(dst, length)
				}
			}
			return append(dst, math.NaN())
		}, err
	}
}

package main

import (
	"context"
	"math"
	"sync"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Brute force cannot afford all pairs. It checks the points' range counts, which are
// offered only if they add up to twice the pairs in the bins.
func pairCounts(w *workload, run traverse.Run) solver {
	const bins = 15
	edges := make([]float64, bins+1)
	for i := 1; i <= bins; i++ {
		edges[i] = w.radius * math.Pow(math.Sqrt2, float64(i-bins))
	}
	ctx, join := context.Background(), tree.Others(w.tree)
	counts := sync.OnceValues(func() ([]int, error) { return neighbor.Count(ctx, join, w.radius, nil) })
	return func() (answer, error) {
		pairs, err := npoint.Pairs(ctx, join, edges, &npoint.PairOptions{Run: run})
		return func(dst []float64, query int) []float64 {
			each, err := counts()
			var excess int64
			for _, n := range pairs.Counts {
				excess += 2 * n
			}
			for _, n := range each {
				excess -= int64(n)
			}
			if err != nil || excess != 0 {
				return append(dst, math.NaN())
			}
			return append(dst, float64(each[query]))
		}, err
	}
}

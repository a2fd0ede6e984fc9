package main

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Matches come in no set order, so they are checked by their number and the farthest.
func allMatches(w *workload, run traverse.Run) solver {
	return func() (answer, error) {
		found, err := neighbor.Search(context.Background(), tree.Others(w.tree), w.radius, &neighbor.SearchOptions{Run: run})
		return func(dst []float64, query int) []float64 {
			rows, distances := found.Row(query)
			farthest := 0.0
			for i, row := range rows {
				if distances[i] != math.Sqrt(squaredDistance(w.point(query), w.point(row))) {
					return append(dst, math.NaN()) // the wrong row, whatever the distance
				}
				farthest = max(farthest, distances[i])
			}
			return append(dst, float64(len(rows)), farthest)
		}, err
	}
}

func farthestMatch(w *workload, s searcher) answer {
	var farthest float64
	inside := func(squared float64) float64 {
		if squared >= w.radius*w.radius {
			return 0
		}
		farthest = max(farthest, squared)
		return 1
	}
	return func(dst []float64, query int) []float64 {
		farthest = 0
		others := s.sum(w.point(query), w.radius, inside) - 1
		return append(dst, others, math.Sqrt(farthest))
	}
}

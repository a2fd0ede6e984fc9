package main

import (
	"context"
	"math"
	"sync"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// limitedBy makes a pair checkable. Peers find one by answering every query, and
// brute force can afford only some. So the pair acts as a limit on those answers:
// it must change none of them, and must be the answer for its own query.
func limitedBy(w *workload, p neighbor.Pair, other []float64, truth answer, limit func(a, b float64) float64) answer {
	attained := sync.OnceValue(func() bool {
		return truth(nil, p.Query)[0] == p.Distance && math.Sqrt(squaredDistance(other, w.point(p.Reference))) == p.Distance
	})
	return func(dst []float64, query int) []float64 {
		if !attained() {
			return append(dst, math.NaN())
		}
		return append(dst, limit(truth(nil, query)[0], p.Distance))
	}
}

func closestPair(w *workload, run traverse.Run) solver {
	return func() (answer, error) {
		p, err := neighbor.ClosestPair(context.Background(), tree.Others(w.tree), &neighbor.PairOptions{Run: run})
		return limitedBy(w, p, w.point(p.Query), nearestOther(w, bruteForce{w}), math.Max), err
	}
}

func nearestOther(w *workload, s searcher) answer {
	var withSelf []float64
	return func(dst []float64, query int) []float64 {
		withSelf = s.nearest(withSelf[:0], w.point(query), 2)
		return append(dst, withSelf[1])
	}
}

func farthestPair(w *workload, run traverse.Run) solver {
	return func() (answer, error) {
		p, err := neighbor.FarthestPair(context.Background(), tree.Others(w.tree), &neighbor.PairOptions{Run: run})
		return limitedBy(w, p, w.point(p.Query), farthestOther(w, nil), math.Min), err
	}
}

func farthestOther(w *workload, _ searcher) answer {
	return func(dst []float64, query int) []float64 {
		squared := 0.0
		for row := range w.n {
			squared = max(squared, squaredDistance(w.point(query), w.point(row)))
		}
		return append(dst, math.Sqrt(squared))
	}
}

func bruteFarthest(w *workload) []method {
	return []method{{name: bruteName, workers: 1, each: farthestOther(w, nil)}}
}

func hausdorff(w *workload, run traverse.Run) solver {
	return func() (answer, error) {
		probes, err := tree.New(w.probes, w.dim, &tree.Options{Workers: run.Workers})
		if err != nil {
			return nil, err
		}
		p, err := neighbor.DirectedHausdorff(context.Background(), tree.Cross(probes, w.tree), &neighbor.PairOptions{Run: run})
		return limitedBy(w, p, w.probe(p.Query), gapToProbe(w, bruteForce{w}), math.Min), err
	}
}

func gapToProbe(w *workload, s searcher) answer {
	return func(dst []float64, query int) []float64 { return s.nearest(dst, w.probe(query), 1) }
}

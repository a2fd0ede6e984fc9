package traverse_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// tallest finds, for each point, the greatest height within a radius of it.
type tallest struct {
	points       *tree.Tree
	threshold    float64   // the radius as a squared distance
	height, best []float64 // by row
}

// Score drops the pairs that are out of range. The rest are refined by default.
func (t tallest) Score(_ tree.Node, pairs *traverse.Pairs) {
	for i, near := range pairs.Near {
		if near >= t.threshold {
			pairs.Verdicts[i] = traverse.Done
		}
	}
}

// Base needs no lock, because no other worker has these queries.
func (t tallest) Base(q tree.Node, references []tree.Node) {
	for i, end := t.points.Span(q); i < end; i++ {
		best := &t.best[t.points.Row(i)]
		for _, r := range references {
			for j, end := t.points.Span(r); j < end; j++ {
				if t.points.SquaredDistance(i, t.points, j) < t.threshold {
					*best = max(*best, t.height[t.points.Row(j)])
				}
			}
		}
	}
}

// A problem of your own takes two methods.
func ExampleDual() {
	towers, err := tree.New([]float64{0, 0, 1, 0, 2, 0, 9, 9}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	rules := tallest{towers, towers.Space().Threshold(1.5, false), []float64{10, 20, 50, 5}, make([]float64, towers.Len())}
	problem := traverse.Problem{Join: tree.All(towers), Rules: func(*traverse.Worker) traverse.Rules { return rules }}
	if err := traverse.Dual(context.Background(), problem, traverse.Run{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rules.best)
	// Output: [20 50 50 5]
}

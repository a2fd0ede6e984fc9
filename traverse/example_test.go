package traverse_test

import (
	"context"
	"fmt"
	"log"
	"math"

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

// higher finds the nearest point that is above a height.
type higher struct {
	points  *tree.Tree
	from    []float64
	height  float64
	row     int
	squared float64
}

func (h *higher) Bound() float64 { return h.squared }

func (h *higher) Enter(n tree.Node, _ float64) bool {
	_, top := h.points.Box(n, 1)
	return top > h.height
}

func (h *higher) Leaf(n tree.Node) {
	for i, end := h.points.Span(n); i < end; i++ {
		x, y := h.points.Coordinate(i, 0), h.points.Coordinate(i, 1)
		if squared := (x-h.from[0])*(x-h.from[0]) + (y-h.from[1])*(y-h.from[1]); y > h.height && squared < h.squared {
			h.row, h.squared = h.points.Row(i), squared
		}
	}
}

func ExampleSingle() {
	points, err := tree.New([]float64{1, 0, 3, 4, 9, 9}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	rules := &higher{points: points, from: []float64{0, 0}, height: 2, squared: math.Inf(1)}
	traverse.Single(points, rules.from, rules, nil)
	fmt.Println("row", rules.row, "at", points.Space().Distance(rules.squared))
	// Output: row 1 at 5
}

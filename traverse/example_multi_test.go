package traverse_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// triangles counts the sets of three points that are all within a radius of each other.
type triangles struct {
	points    *tree.Tree
	threshold float64 // the radius as a squared distance
	count     int     // this worker's
	total     *int
}

// Score settles a tuple that has two nodes out of range.
func (r *triangles) Score(t *traverse.Tuple) {
	if max(t.Near[0][1], t.Near[0][2], t.Near[1][2]) >= r.threshold {
		t.Open = t.Open[:0]
	}
}

// Base takes positions in ascending order, because slots may hold the same node.
func (r *triangles) Base(t *traverse.Tuple) {
	near := func(i, j int) bool { return i < j && r.points.SquaredDistance(i, r.points, j) < r.threshold }
	for i, end := r.points.Span(t.Nodes[0]); i < end; i++ {
		for j, end := r.points.Span(t.Nodes[1]); j < end; j++ {
			for k, end := r.points.Span(t.Nodes[2]); k < end; k++ {
				if near(i, j) && near(i, k) && near(j, k) {
					r.count++
				}
			}
		}
	}
}

// Finish needs no lock, because its calls come one at a time.
func (r *triangles) Finish() { *r.total += r.count }

// Among 100 evenly spaced points on a line, every run of three is a close triangle.
func ExampleMulti() {
	line := make([]float64, 100)
	for i := range line {
		line[i] = float64(i)
	}
	points, err := tree.New(line, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	total := 0
	problem := traverse.TupleProblem{
		Trees: []*tree.Tree{points, points, points},
		Rules: func(*traverse.Worker) traverse.TupleRules {
			return &triangles{points: points, threshold: points.Space().Threshold(2.5, false), total: &total}
		},
	}
	if err := traverse.Multi(context.Background(), problem, traverse.Run{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
	// Output: 98
}

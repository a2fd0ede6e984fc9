package npoint_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/tree"
)

// periodicLattice has a point at each whole x and y of a periodic square.
func periodicLattice(side int) *tree.Tree {
	var points []float64
	for i := range side * side {
		points = append(points, float64(i/side), float64(i%side))
	}
	t, err := tree.New(points, 2, &tree.Options{Space: tree.Euclidean().Periodic(float64(side))})
	if err != nil {
		log.Fatal(err)
	}
	return t
}

func ExampleTuples() {
	one, diagonal, two := npoint.Side{Lo: 0.9, Hi: 1.1}, npoint.Side{Lo: 1.3, Hi: 1.5}, npoint.Side{Lo: 1.9, Hi: 2.1}
	corners, lines := npoint.Matcher{one, one, diagonal}, npoint.Matcher{one, one, two}

	counts, err := npoint.Tuples(context.Background(), []npoint.Set{{Tree: periodicLattice(10)}}, []npoint.Matcher{corners, lines}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(counts.Counts[0], "corners and", counts.Counts[1], "lines among", counts.TotalCount, "triples")
	// Output: 400 corners and 200 lines among 161700 triples
}

func ExampleSampleTuples() {
	side := npoint.Side{Lo: 30, Hi: 50}

	e, err := npoint.SampleTuples(context.Background(), []npoint.Set{{Tree: periodicLattice(200)}}, npoint.Matcher{side, side, side}, 0.01, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1g triangles, in an interval %.0f%% wide\n", e.Weight, 100*(e.High-e.Low)/e.Weight)
	// Output: 3e+10 triangles, in an interval 2% wide
}

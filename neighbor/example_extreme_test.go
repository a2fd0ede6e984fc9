package neighbor_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

func ExampleClosestPair() {
	points, err := tree.New([]float64{0, 0, 3, 4, 9, 9, 3, 6}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	pair, err := neighbor.ClosestPair(context.Background(), tree.Others(points), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", pair)
	// Output: {Query:1 Reference:3 Distance:2}
}

// The Hausdorff distance finds where a scan and its model are farthest apart.
func ExampleHausdorff() {
	model, err := tree.New([]float64{0, 0, 1, 0, 2, 0}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	scan, err := tree.New([]float64{0, 0.1, 1, 0.5, 2, 0}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	worst, err := neighbor.Hausdorff(context.Background(), tree.Cross(scan, model), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", worst)
	// Output: {Query:1 Reference:1 Distance:0.5}
}

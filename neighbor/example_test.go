package neighbor_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

func ExampleNearest() {
	points, err := tree.New([]float64{0, 0, 3, 0, 3, 4}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	nn, err := neighbor.Nearest(context.Background(), tree.Others(points), 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	for i := range nn.Len() {
		fmt.Println(nn.Row(i))
	}
	// Output:
	// [1 2] [3 5]
	// [0 2] [3 4]
	// [1 0] [4 5]
}

func ExampleNearestTo() {
	points, err := tree.New([]float64{0, 0, 3, 0, 3, 4}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	var hits []neighbor.Neighbor // reused, so only the first search allocates
	for _, p := range [][]float64{{0, 1}, {5, 4}} {
		if hits, err = neighbor.NearestTo(hits[:0], points, p, 1, nil); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", hits)
	}
	// Output:
	// [{Index:0 Distance:1}]
	// [{Index:2 Distance:2}]
}

func ExampleCount() {
	points, err := tree.New([]float64{0, 0, 3, 0, 3, 4}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	counts, err := neighbor.Count(context.Background(), tree.Others(points), 4, &neighbor.CountOptions{Inclusive: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(counts)
	// Output: [1 2 1]
}

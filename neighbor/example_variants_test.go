package neighbor_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

func ExampleNearest_maxDistance() {
	points, err := tree.New([]float64{0, 1, 3, 10}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	nn, err := neighbor.Nearest(context.Background(), tree.Others(points), 2, &neighbor.NearestOptions{MaxDistance: 2.5})
	if err != nil {
		log.Fatal(err)
	}
	for i := range nn.Len() {
		fmt.Println(nn.Row(i))
	}
	// Output:
	// [1] [1]
	// [0 2] [1 2]
	// [1] [2]
	// [] []
}

func ExampleNearestTo_approximate() {
	points, err := tree.New([]float64{0, 0, 3, 0, 3, 4}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	// Any point up to 1.5 times as far as the nearest will do.
	hits, err := neighbor.NearestTo(nil, points, []float64{3, 1}, 1, &neighbor.NearestOptions{Eps: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", hits)
	// Output: [{Index:1 Distance:1}]
}

func ExampleNewSubset() {
	shops, err := tree.New([]float64{0, 0, 3, 0, 3, 4}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	isOpen := []bool{false, true, true}
	open, err := neighbor.NewSubset(shops, func(row int) bool { return isOpen[row] })
	if err != nil {
		log.Fatal(err)
	}
	hits, err := neighbor.NearestTo(nil, shops, []float64{1, 0}, 1, &neighbor.NearestOptions{Among: open})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", hits)
	// Output: [{Index:1 Distance:2}]
}

func ExampleSample() {
	line := make([]float64, 100_000)
	for i := range line {
		line[i] = float64(i)
	}
	points, err := tree.New(line, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	// 95 times in 100, the result is among the nearest 1%.
	sample, err := neighbor.Sample(points, 1, 1000, &neighbor.SampleOptions{Probability: 0.95})
	if err != nil {
		log.Fatal(err)
	}
	hits, err := neighbor.NearestTo(nil, points, []float64{0}, 1, &neighbor.NearestOptions{Among: sample})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sample.Len(), hits[0].Index < 1000)
	// Output: 299 true
}

func ExampleFarthest() {
	points, err := tree.New([]float64{0, 0, 3, 0, 3, 4}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	far, err := neighbor.Farthest(context.Background(), tree.Others(points), 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(far.Index, far.Distance)
	// Output: [2 2 0] [5 4 5]
}

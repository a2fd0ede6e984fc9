package classify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/classify"
	"github.com/dualtree/dualtree/tree"
)

func ExampleNearest() {
	known, err := tree.New([]float64{0, 0, 0, 1, 1, 0, 5, 5, 5, 6, 6, 5}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	unknown, err := tree.New([]float64{1, 1, 4, 6}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(classify.Nearest(context.Background(), tree.Cross(unknown, known), []int{-1, -1, -1, 7, 7, 7}, 3, nil))
	// Output: [-1 7] <nil>
}

func ExampleNearestProbabilities() {
	points, err := tree.New([]float64{0, 1, 2, 3, 4}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	votes, err := classify.NearestProbabilities(context.Background(), tree.Others(points), []int{20, 20, 20, 10, 20}, 4, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(votes.Label[0], votes.Classes, votes.Row(0))
	// Output: 20 [10 20] [0.25 0.75]
}

// Leave-one-out accuracy chooses k.
func ExampleNearestAccuracy() {
	points, err := tree.New([]float64{0, 1, 2, 10, 11, 12, 13, 14}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, k := range []int{1, 3, 7} {
		fmt.Println(classify.NearestAccuracy(context.Background(), points, []int{0, 0, 0, 1, 1, 0, 1, 1}, k, nil))
	}
	// Output:
	// 0.75 <nil>
	// 0.875 <nil>
	// 0 <nil>
}

func ExampleNearestTo() {
	known, err := tree.New([]float64{1, 6, -6}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	label, probability, err := classify.NearestTo(known, []int{1, 2, 2}, []float64{0}, 3, &classify.NearestOptions{ByDistance: true})
	fmt.Printf("%d %.2f %v\n", label, probability, err)
	// Output: 1 0.75 <nil>
}

package classify_test

import (
	"context"
	"fmt"
	"math"

	"github.com/dualtree/dualtree/classify"
	"github.com/dualtree/dualtree/tree"
)

func ExampleDiscriminant() {
	points, _ := tree.New([]float64{0, 1, 2, 5, 6}, 1, nil)
	model, _ := classify.NewDiscriminant(points, []int{10, 10, 10, 20, 20}, 1, nil)

	// The last query is so far out that both densities underflow.
	queries, _ := tree.New([]float64{3, 4, 1000}, 1, nil)
	labels, _ := model.Predict(context.Background(), tree.Cross(queries, points), nil)
	fmt.Println(labels)

	probabilities, _ := model.ProbabilitiesAt(nil, []float64{3})
	fmt.Printf("%v %.2f\n", model.Classes(), probabilities)
	// Output:
	// [10 20 20]
	// [10 20] [0.84 0.16]
}

func ExampleSVM() {
	vectors, _ := tree.New([]float64{0, 0, 1, 1, 0, 1, 1, 0}, 2, nil)
	xor, _ := classify.NewSVM(vectors, []float64{-1, -1, 1, 1}, 0, 2, nil)
	signs, _ := xor.Predict(context.Background(), tree.All(vectors), nil)
	fmt.Println(signs)
	// Output: [-1 -1 1 1]
}

func ExampleThreshold() {
	points, _ := tree.New([]float64{0, 0.4, 0.5, 1, 7}, 1, nil)
	test, _ := classify.NewThreshold(points, 0.5, math.Log(0.01), nil)

	// Each point is judged by the others, so an outlier cannot vouch for itself.
	usual, _ := test.Above(context.Background(), tree.Others(points), nil)
	fmt.Println(usual)
	// Output: [true true true true false]
}

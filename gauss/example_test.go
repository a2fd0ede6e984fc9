package gauss_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/tree"
)

func ExampleSum() {
	points, err := tree.New([]float64{0, 0, 1, 0, 0, 2}, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	const bandwidth, eps = 1, 1e-6
	sums, err := gauss.Sum(context.Background(), tree.All(points), bandwidth, eps, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", sums)
	// Output: [1.742 1.689 1.217]
}

package kernel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// Two columns of weights give a local average from one traversal.
func ExampleSum() {
	x, err := tree.New([]float64{0, 1, 2}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	valueAndOne := []float64{10, 1, 20, 1, 60, 1}
	sums, err := kernel.Sum(context.Background(), tree.All(x), kernel.Epanechnikov(2), 1e-6, &kernel.Options{Weights: valueAndOne, Columns: 2})
	if err != nil {
		log.Fatal(err)
	}
	for i := range x.Len() {
		fmt.Printf("%.1f\n", sums[2*i]/sums[2*i+1])
	}
	// Output:
	// 14.3
	// 29.0
	// 42.9
}

func ExampleFunc() {
	cauchy := kernel.Func(func(squared []float64) {
		for i, d := range squared {
			squared[i] = 1 / (1 + d)
		}
	})
	x, err := tree.New([]float64{0, 1, 2}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	sums, err := kernel.Sum(context.Background(), tree.Others(x), cauchy, 1e-6, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", sums)
	// Output: [0.70 1.00 0.70]
}

func ExampleField() {
	x, err := tree.New([]float64{0, 1, 2}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	field, err := kernel.NewField(x, kernel.Epanechnikov(1), 1e-6, nil)
	if err != nil {
		log.Fatal(err)
	}
	sums, err := field.At(nil, []float64{0.5})
	fmt.Printf("%.6f %v\n", sums, err)
	// Output: [1.500000] <nil>
}

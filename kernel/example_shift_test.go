package kernel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// Mean shift moves each walker to the weighted mean of the points around it, until
// it rests on a mode. The last walker starts where a plain sum would be 0.
func ExampleScaledSum_meanShift() {
	xy := []float64{0, 1, 2, 1, 1, 0, 1, 2, 10, 5, 12, 5, 11, 4, 11, 6}
	points, err := tree.New(xy, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	opts := &kernel.Options{Columns: 3}
	for i := range points.Len() {
		opts.Weights = append(opts.Weights, xy[2*i], xy[2*i+1], 1)
	}
	at := []float64{3, 3, 8, 4, -500, 200}
	walkers, err := tree.New(at, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	for range 30 {
		sums, err := kernel.ScaledSum(context.Background(), tree.Cross(walkers, points), gauss.Kernel(1.5), 1e-6, opts)
		if err != nil {
			log.Fatal(err)
		}
		for i := range walkers.Len() {
			at[2*i], at[2*i+1] = sums[3*i].Over(sums[3*i+2]), sums[3*i+1].Over(sums[3*i+2])
		}
		if err := walkers.Reset(at); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.2f\n", at)
	// Output: [1.00 1.00 11.00 5.00 1.00 1.00]
}

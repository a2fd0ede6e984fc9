package npoint_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/tree"
)

// clumps scatters square clumps, 0.02 wide, over a periodic unit square.
func clumps(count, members int) *tree.Tree {
	random := rand.New(rand.NewPCG(uint64(count), 0))
	var xy []float64
	for range count {
		x, y := random.Float64(), random.Float64()
		for range members {
			xy = append(xy, x+0.02*random.Float64(), y+0.02*random.Float64())
		}
	}
	points, err := tree.New(xy, 2, &tree.Options{Space: tree.Euclidean().Periodic(1)})
	if err != nil {
		log.Fatal(err)
	}
	return points
}

func ExamplePeriodicXi() {
	dd, err := npoint.Pairs(context.Background(), tree.Others(clumps(200, 10)), []float64{0, 0.005, 0.01, 0.02}, nil)
	if err != nil {
		log.Fatal(err)
	}
	estimate, err := npoint.PeriodicXi(dd)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", estimate.Xi)
	// Output: [9.0 6.1 2.3]
}

func ExampleLandySzalay() {
	data, randoms := clumps(200, 10), clumps(5000, 1)
	labels, err := npoint.Partition(16, randoms, data)
	if err != nil {
		log.Fatal(err)
	}
	count := func(join tree.Join, options npoint.PairOptions) *npoint.PairCounts {
		pairs, err := npoint.Pairs(context.Background(), join, []float64{0, 0.005, 0.01, 0.02}, &options)
		if err != nil {
			log.Fatal(err)
		}
		return pairs
	}
	estimate, err := npoint.LandySzalay(
		count(tree.Others(data), npoint.PairOptions{Regions: labels[1]}),
		count(tree.Cross(randoms, data), npoint.PairOptions{Regions: labels[1], QueryRegions: labels[0]}),
		count(tree.Others(randoms), npoint.PairOptions{Regions: labels[0]}))
	if err != nil {
		log.Fatal(err)
	}
	sizes, err := estimate.StandardErrors()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ± %.1f\n", estimate.Xi, sizes)
	// Output: [9.5 6.0 2.3] ± [0.8 0.4 0.2]
}

func ExampleCorrelationDimension() {
	pairs, err := npoint.Pairs(context.Background(), tree.Others(clumps(3000, 1)), []float64{0, 0.02, 0.04, 0.08}, nil)
	if err != nil {
		log.Fatal(err)
	}
	dimension, err := npoint.CorrelationDimension(pairs)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", dimension)
	// Output: 2.0
}

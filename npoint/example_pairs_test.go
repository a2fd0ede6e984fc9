package npoint_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/tree"
)

// In a periodic cubic lattice of 1000 sites, each site has 6 neighbours at distance 1,
// 12 at √2 and 8 at √3.
func ExamplePairs() {
	var sites []float64
	for i := range 1000 {
		sites = append(sites, float64(i%10), float64(i/10%10), float64(i/100))
	}
	lattice, err := tree.New(sites, 3, &tree.Options{Space: tree.Euclidean().Periodic(10)})
	if err != nil {
		log.Fatal(err)
	}
	pairs, err := npoint.Pairs(context.Background(), tree.Others(lattice), []float64{0, 1.2, 1.6, 2}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pairs.Counts, "of", pairs.Total)
	// Output: [3000 6000 4000] of 499500
}

package neighbor_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

// gonum's kdtree takes and returns squared distances, and its radius is inclusive.
func ExampleSearchTo_fromGonum() {
	const radius = 5
	query := []float64{0, 0}

	keeper := kdtree.NewDistKeeper(radius * radius)
	kdtree.New(kdtree.Points{{3, 4}, {0, 2}, {9, 9}}, false).NearestSet(keeper, kdtree.Point(query))
	fmt.Println("gonum:    ", keeper.Heap)

	points, err := tree.FromRows([][]float64{{3, 4}, {0, 2}, {9, 9}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	hits, err := neighbor.SearchTo(nil, points, query, radius, &neighbor.SearchOptions{Inclusive: true, Sorted: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("inclusive:", hits)

	hits, err = neighbor.SearchTo(hits[:0], points, query, radius, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("default:  ", hits)
	// Output:
	// gonum:     [{[0 2] 4} {[3 4] 25}]
	// inclusive: [{1 2} {0 5}]
	// default:   [{1 2}]
}

package neighbor_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

// Single-linkage clusters are what is left of the spanning tree without its longest edges.
func ExampleSpanningTree_singleLinkage() {
	const clusters = 3
	points := [][]float64{{0, 0}, {10, 0}, {0, 1}, {10, 2}, {1, 1}, {4, 5}, {11, 2}}
	t, err := tree.FromRows(points, nil)
	if err != nil {
		log.Fatal(err)
	}
	edges, err := neighbor.SpanningTree(context.Background(), t, nil)
	if err != nil {
		log.Fatal(err)
	}

	// Each cluster is named by its lowest row.
	parent := make([]int, len(points))
	for row := range parent {
		parent[row] = row
	}
	cluster := func(row int) int {
		for parent[row] != row {
			parent[row] = parent[parent[row]]
			row = parent[row]
		}
		return row
	}
	kept := len(points) - clusters // edges come shortest first
	for i := range kept {
		a, b := cluster(edges.From[i]), cluster(edges.To[i])
		parent[max(a, b)] = min(a, b)
	}

	labels := make([]int, len(points))
	for row := range labels {
		labels[row] = cluster(row)
	}
	fmt.Println("clusters:", labels)
	fmt.Println("least gap between them:", edges.Length[kept])
	// Output:
	// clusters: [0 1 0 1 0 5 1]
	// least gap between them: 5
}

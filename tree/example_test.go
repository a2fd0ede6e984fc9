package tree_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/dualtree/dualtree/tree"
)

func ExampleNew() {
	// Each row is x, y and an intensity, which the stride passes over.
	scan := []float32{0, 0, 255, 3, 4, 17, 1, -2, 80}
	t, err := tree.New(scan, 2, &tree.Options{Stride: 3})
	if err != nil {
		log.Fatal(err)
	}
	lo, hi := t.Box(t.Root(), 1)
	fmt.Println(t.Len(), "points with y from", lo, "to", hi)
	// Output: 3 points with y from -2 to 4
}

func ExampleSphere() {
	londonAndParis := [][]float64{{51.5074, -0.1278}, {48.8566, 2.3522}}
	t, err := tree.FromRows(londonAndParis, &tree.Options{Space: tree.Sphere(tree.EarthKilometres)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f km\n", t.Space().Distance(t.SquaredDistance(0, t, 1)))
	// Output: 344 km
}

func ExampleRowError() {
	_, err := tree.New([]float64{0, 0, 1, math.NaN()}, 2, nil)
	if bad, ok := errors.AsType[*tree.RowError](err); ok {
		fmt.Println(bad.Row, errors.Is(err, tree.ErrPoint))
	}
	// Output: 1 true
}

func ExampleSpace_Periodic() {
	// x wraps at 10, and y is open.
	t, err := tree.New([]float64{1, 0, 8, 4}, 2, &tree.Options{Space: tree.Euclidean().Periodic(10, 0)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Space().Distance(t.SquaredDistance(0, t, 1)))
	// Output: 5
}

func ExampleTree_Reset() {
	t, err := tree.New[float64](nil, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, frame := range [][]float64{{0, 0, 1, 1, 2, 2}, {5, 5, 6, 6}} {
		if err := t.Reset(frame); err != nil {
			log.Fatal(err)
		}
		fmt.Println(t.Len(), "points")
	}
	// Output:
	// 3 points
	// 2 points
}

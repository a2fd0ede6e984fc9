package neighbor_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

// Iterative closest point aligns a scan with a model. Each step matches every point
// with its nearest in the model, then moves the scan to fit those matches best.
// The scan's tree and the matches keep their memory from step to step.
func ExampleNearest_iterativeClosestPoint() {
	var model, scan []float64
	for i := range 40 {
		angle := 0.3 * float64(i)
		model = append(model, angle*math.Cos(angle), angle*math.Sin(angle))
	}
	scan = append(scan, model...)
	moveScan(scan, 0.1, 0.5, -0.4)

	modelTree, err := tree.New(model, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	scanTree, err := tree.New[float64](nil, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	opts := &neighbor.NearestOptions{Into: new(neighbor.Neighbors)}
	for step := range 4 {
		if err := scanTree.Reset(scan); err != nil {
			log.Fatal(err)
		}
		matches, err := neighbor.Nearest(context.Background(), tree.Cross(scanTree, modelTree), 1, opts)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("step %d: worst match %.3f\n", step, slices.Max(matches.Distance))
		fitScan(scan, model, matches.Index)
	}
	// Output:
	// step 0: worst match 1.664
	// step 1: worst match 1.075
	// step 2: worst match 0.167
	// step 3: worst match 0.000
}

// fitScan applies the rigid motion that brings the scan nearest its matches, by least squares.
func fitScan(scan, model []float64, match []int) {
	var x, y, u, v, dot, cross float64
	n := float64(len(match))
	for i, j := range match {
		p, q := scan[2*i:], model[2*j:]
		x, y, u, v = x+p[0]/n, y+p[1]/n, u+q[0]/n, v+q[1]/n
		dot, cross = dot+(p[0]*q[0]+p[1]*q[1])/n, cross+(p[0]*q[1]-p[1]*q[0])/n
	}
	moveScan(scan, 0, -x, -y)
	moveScan(scan, math.Atan2(cross-(x*v-y*u), dot-(x*u+y*v)), u, v)
}

// moveScan turns points about the origin, then shifts them.
func moveScan(points []float64, angle, dx, dy float64) {
	sin, cos := math.Sincos(angle)
	for p := range slices.Chunk(points, 2) {
		p[0], p[1] = cos*p[0]-sin*p[1]+dx, sin*p[0]+cos*p[1]+dy
	}
}

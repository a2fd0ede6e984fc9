package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/dualtree/dualtree/tree"
)

// A workload is the input that all methods share. Its rows are in random order,
// so any run of them is a fair sample.
type workload struct {
	settings
	points []float64
	probes []float64 // as many other points of the same shape
	radius float64
	tree   *tree.Tree
	peer   *kdtree.Tree // built when first needed
}

func newWorkload(s settings) (w *workload, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw, data := shapes[s.shape](random, s.dim), make([]float64, 2*s.n*s.dim)
	for p := range slices.Chunk(data, s.dim) {
		draw(p)
	}
	w = &workload{settings: s, points: data[:s.n*s.dim], probes: data[s.n*s.dim:]}
	w.radius = w.typicalRadius()
	w.tree, err = tree.New(w.points, s.dim, nil)
	return w, err
}

func (w *workload) point(row int) []float64 { return w.points[row*w.dim:][:w.dim] }

func (w *workload) probe(row int) []float64 { return w.probes[row*w.dim:][:w.dim] }

// typicalRadius is the median distance from some probes to their within-th neighbour.
func (w *workload) typicalRadius() float64 {
	radii := make([]float64, min(w.n, 31))
	for i := range radii {
		radii[i] = slices.Max(bruteForce{w}.nearest(nil, w.probe(i), w.within))
	}
	slices.Sort(radii)
	return radii[len(radii)/2]
}

// checked returns the queries whose answers are compared with brute force.
func (w *workload) checked() []int {
	queries := make([]int, min(w.n, 200))
	for i := range queries {
		queries[i] = int(int64(i) * int64(w.n-1) / int64(len(queries)-1))
	}
	return queries
}

// A shape returns a function that draws one point after another.
type shape func(random *rand.Rand, dim int) func(p []float64)

var shapes = map[string]shape{"uniform": uniform, "clustered": clustered, "manifold": manifold, "cauchy": cauchy}

// uniform fills the unit cube.
func uniform(random *rand.Rand, _ int) func([]float64) {
	return func(p []float64) {
		for axis := range p {
			p[axis] = random.Float64()
		}
	}
}

// clustered mixes Gaussian blobs whose widths span a factor of eight.
func clustered(random *rand.Rand, dim int) func([]float64) {
	const clusters = 32
	centres := make([]float64, clusters*dim)
	uniform(random, dim)(centres)
	return func(p []float64) {
		c := random.IntN(clusters)
		width := 0.005 * math.Pow(8, float64(c)/(clusters-1))
		for axis := range p {
			p[axis] = centres[c*dim+axis] + width*random.NormFloat64()
		}
	}
}

// cauchy has tails so heavy that boxes say little about their points.
func cauchy(random *rand.Rand, _ int) func([]float64) {
	return func(p []float64) {
		scale := random.NormFloat64()
		for axis := range p {
			p[axis] = random.NormFloat64() / scale
		}
	}
}

// manifold is a curved two-dimensional sheet that bends along every axis.
func manifold(random *rand.Rand, dim int) func([]float64) {
	waves := make([][3]float64, dim)
	for axis := range waves {
		waves[axis] = [3]float64{2 * random.NormFloat64(), 2 * random.NormFloat64(), 2 * math.Pi * random.Float64()}
	}
	return func(p []float64) {
		u, v := random.Float64(), random.Float64()
		for axis, wave := range waves {
			p[axis] = math.Sin(wave[0]*u + wave[1]*v + wave[2])
		}
	}
}

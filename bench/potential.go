package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/barneshut"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/dualtree/dualtree/laplace"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func potentials(w *workload, run traverse.Run) solver {
	return func() (answer, error) {
		sums, err := laplace.Sum(context.Background(), tree.Others(w.tree), w.eps, &laplace.Options{Run: run})
		if err != nil {
			return nil, err
		}
		return column(sums.Potential, nil)
	}
}

func inverseDistance(squared float64) float64 {
	if squared == 0 {
		return 0
	}
	return 1 / math.Sqrt(squared)
}

func potentialTerms(w *workload, s searcher) answer { return terms(w, s, math.Inf(1), inverseDistance) }

// A star has unit mass: barneshut divides a leaf's position by its mass, and so misplaces any other.
type star r3.Vec

func (s *star) Coord3() r3.Vec { return r3.Vec(*s) }

func (*star) Mass() float64 { return 1 }

// potentialPeers are brute force, and Barnes-Hut at the usual opening angle and a narrow one.
func potentialPeers(w *workload) []method {
	list := []method{{name: bruteName, workers: 1, each: potentialTerms(w, bruteForce{w})}}
	stars := make([]barneshut.Particle3, w.n)
	for i := range stars {
		var p [3]float64
		copy(p[:], w.point(i))
		stars[i] = &star{p[0], p[1], p[2]}
	}
	volume, err := barneshut.NewVolume(stars)
	if err != nil {
		return append(list, method{name: gonumName, workers: 1, all: func() (answer, error) { return nil, err }})
	}
	potential := func(_, _ barneshut.Particle3, _, mass float64, offset r3.Vec) r3.Vec {
		return r3.Vec{X: mass * inverseDistance(r3.Norm2(offset))}
	}
	for _, theta := range []float64{0.5, 0.2} {
		list = append(list, method{name: fmt.Sprint(gonumName, "-θ", theta), workers: 1, unbounded: true, each: func(dst []float64, query int) []float64 {
			return append(dst, volume.ForceOn(stars[query], theta, potential).X)
		}})
	}
	return list
}

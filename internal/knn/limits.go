package knn

import (
	"math"

	"github.com/dualtree/dualtree/tree"
)

// Limits say what a search for the nearest may pass over.
type Limits struct {
	under  float64 // the squared distance that results lie under
	eps    float64
	shrink float64    // what dividing a distance by 1+eps does to its square
	sphere *tree.Tree // the references, if on a sphere, where that is no one factor
}

// NoLimits are those of an exact search at any distance.
func NoLimits() Limits { return Limits{under: math.Inf(1)} }

// NewLimits admits results under a squared distance, each up to 1+eps times as far as the true one.
func NewLimits(references *tree.Tree, under, eps float64) Limits {
	l := Limits{under: under, eps: eps}
	if eps == 0 {
		return l
	}
	const rounding = 1 + 0x1p-48
	l.shrink = min(1, rounding/(1+min(eps, 1e100)))
	if space := references.Space(); space.Radius() > 0 {
		l.sphere = references
	} else if space.Squares() {
		l.shrink *= l.shrink
	}
	return l
}

// reach returns the squared distance beyond which a node cannot improve enough on
// a k-th neighbour.
func (l *Limits) reach(kth float64) float64 {
	if l.eps == 0 {
		return kth
	}
	return l.shrunk(kth)
}

func (l *Limits) shrunk(squared float64) float64 {
	if l.sphere == nil {
		return squared * l.shrink
	}
	space := l.sphere.Space()
	return min(squared, space.Threshold(space.Distance(squared)*l.shrink, true))
}

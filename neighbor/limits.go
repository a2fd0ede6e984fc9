package neighbor

import (
	"cmp"
	"math"

	"github.com/dualtree/dualtree/tree"
)

// limits say what a search for neighbours may pass over. A seeker takes the zero value as none.
type limits struct {
	under  float64 // the squared distance that results lie under, or 0 for any
	eps    float64
	shrink float64    // what dividing a distance by 1+eps does to its square
	sphere *tree.Tree // the references, if on a sphere, where that is no one factor
}

func newLimits(references *tree.Tree, o *NearestOptions) (limits, error) {
	l := limits{under: math.Inf(1), eps: o.Eps}
	if err := cmp.Or(checkFromZero("MaxDistance", o.MaxDistance), checkFromZero("Eps", o.Eps)); err != nil {
		return l, err
	}
	if o.MaxDistance != 0 || o.Inclusive {
		l.under = references.Space().Threshold(o.MaxDistance, o.Inclusive)
	}
	if o.Eps == 0 {
		return l, nil
	}
	const rounding = 1 + 0x1p-48
	l.shrink = min(1, rounding/(1+min(o.Eps, 1e100)))
	if space := references.Space(); space.Radius() > 0 {
		l.sphere = references
	} else if space.Squares() {
		l.shrink *= l.shrink
	}
	return l, nil
}

// reach returns the squared distance beyond which a node cannot improve enough on
// a k-th neighbour.
func (l *limits) reach(kth float64) float64 {
	if l.eps == 0 {
		return kth
	}
	return l.shrunk(kth)
}

func (l *limits) shrunk(squared float64) float64 {
	if l.sphere == nil {
		return squared * l.shrink
	}
	space := l.sphere.Space()
	return min(squared, space.Threshold(space.Distance(squared)*l.shrink, true))
}

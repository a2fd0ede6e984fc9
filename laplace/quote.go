package laplace

import (
	"math"
	"math/bits"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/laplace/harmonic"
)

// A model is what quotes need to know of a sum. Costs are in nanoseconds with AVX-512.
type model struct {
	core     float64 // the squared distance from which the kernel is 1/r
	slope    float64 // the error allowed in a term of the gradient, relative to 1/r²
	pairCost float64
	balls    *balls
}

// maxRatio is the greatest ratio of radii to distance that is expanded. Beyond it,
// two pairs of lower order cost less than one.
const maxRatio = 0.65

func pairCost(steps int, gradient bool) float64 {
	cost := 0.08 + 0.04*float64(steps)
	if cpu.Active() != cpu.AVX512 {
		cost = 0.4 // others divide, and so fall behind by more than series do
	}
	if gradient {
		cost += 0.1
	}
	return cost
}

func translationCost(order float64) float64 { return 80 + order*order*(1.3+0.02*order) }

func (e *expander) pointCost(order float64) float64 { return 5 + order + 0.07*order*order }

// Costs implements [series.Series].
func (e *expander) Costs(o series.Order) (point, shift float64) {
	if o[0] == 0 {
		return 0, 0
	}
	return e.pointCost(float64(o[0])), 12 * translationCost(float64(o[0]))
}

// Quote implements [series.Series].
func (e *expander) Quote(p *series.Pair) (best series.Quote) {
	if !p.References.Leaf {
		best.Form = series.Finer
	}
	if p.Near == 0 || p.Near < e.core {
		return best
	}
	q, local := e.queries.ball(p.Queries.Node)
	r, far := e.references.ball(p.References.Node)
	// Smaller values than these could be swamped by coefficients that underflow.
	if p.Slack*p.Lightest < 1e-150 || p.Lightest < 1e-150 || e.gradient && p.Lightest*min(scale(q, local), scale(r, far))/p.Far < 1e-250 {
		return best
	}
	queries, references := float64(p.Queries.Count), float64(p.References.Count)
	cheapest := queries * references * e.pairCost

	if order, miss := e.fit(p, far+local, math.Sqrt(squaredDistance(q, r))); order > 0 && translationCost(float64(order)) < cheapest {
		return series.Quote{Form: series.FarToLocal, Far: series.Order{order}, Local: series.Order{order}, Error: miss}
	}
	// A leaf much wider than the other node goes point by point.
	if p.Queries.Leaf && !p.References.Leaf && local > far {
		order, miss := e.fit(p, far, e.queries.distance(p.Queries.Node, r))
		if degrees := float64(order); order > 0 && (queries+32)*e.pointCost(degrees) < cheapest {
			return series.Quote{Form: series.FarToPoints, Far: series.Order{order}, Error: miss}
		}
	}
	if p.References.Leaf && !p.Queries.Leaf && far > local {
		order, miss := e.fit(p, local, e.references.distance(p.References.Node, q))
		if degrees := float64(order); order > 0 && (references+64)*e.pointCost(degrees) < cheapest {
			return series.Quote{Form: series.PointsToLocal, Local: series.Order{order}, Error: miss}
		}
	}
	return best
}

// distance returns how far a point is from a node's box.
func (t *ballTree) distance(node int, p [3]float64) float64 {
	var nearest [3]float64
	for axis, x := range p {
		lo, hi := t.Box(node, axis)
		nearest[axis] = min(max(x, lo), hi)
	}
	return math.Sqrt(squaredDistance(p, nearest))
}

// fit returns the least order at which [harmonic.Bound] and rounding together are
// within what a pair can afford, and that error in the potential. It returns 0 if
// there is none.
func (e *expander) fit(p *series.Pair, radii, distance float64) (order uint8, miss float64) {
	ratio := radii / distance * (1 + 1e-14)
	if !(ratio <= maxRatio) {
		return 0, 0
	}
	// Errors are relative to 1/gap, and in the gradient to 1/gap². A term of degree n
	// is at most ratio^n. It is rounded about 8n times in each of three operations
	// and in a shift for each level below, and up to 128 times in sums.
	gap, largest := distance*(1-ratio), max(p.Queries.Count, p.References.Count)
	rounding := 0x1p-53 * (128 + 8*float64(3+bits.Len(uint(largest/64)))*ratio/(1-ratio))
	// Large nodes are few, so they leave most of their share to the many small ones.
	allowed := p.Slack*gap*max(0.1, min(1, 256/float64(p.Queries.Count))) - rounding
	allowedSlope := math.Inf(1)
	if e.gradient {
		allowedSlope = e.slope*gap*gap/min(p.Far, (distance+radii)*(distance+radii)) - 4*rounding
	}
	for n, last := 1, 1.0; n <= harmonic.MaxOrder; n, last = n+1, last*ratio {
		if degree := float64(n); last*ratio <= allowed && last*(degree-(degree-1)*ratio) <= allowedSlope {
			return uint8(n), (last*ratio + rounding) / gap
		}
	}
	return 0, 0
}

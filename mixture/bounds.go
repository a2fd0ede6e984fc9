package mixture

import (
	"math"

	"github.com/dualtree/dualtree/purego"
)

// slack widens every bound, as a share of its terms, to cover their rounding.
const slack = 1e-9

// A box is a node's extent. radius reaches from centre to both lo and hi.
type box struct{ lo, hi, centre, radius []float64 }

func newBox(lo, hi []float64) box {
	b := box{lo, hi, make([]float64, len(lo)), make([]float64, len(lo))}
	for i := range lo {
		b.centre[i] = (lo[i] + hi[i]) / 2
		b.radius[i] = max(hi[i]-b.centre[i], b.centre[i]-lo[i])
	}
	return b
}

// A view is a component as seen from a box's centre. At an offset d from there,
// the distance is exactly distance + 2 slope·d + dᵀ precision d.
type view struct {
	*component
	distance float64
	slope    []float64
}

// look sets v to c's view from p.
func (v *view) look(c *component, p []float64) {
	v.component, v.distance = c, 0
	clear(v.slope)
	for i := range p {
		z := c.whitened(p, i)
		v.distance += z * z
		row := c.Factor[i*len(p):][i*c.Diagonal : i+1]
		slope := v.slope[i*c.Diagonal:][:len(row)]
		for j, factor := range row {
			slope[j] += factor * z
		}
	}
}

func (v *view) log() float64 { return v.Peak - v.distance }

// swing bounds how far the difference between the distances of v and w strays, in
// a box, from its value at the centre. Similar components all but cancel.
func (v *view) swing(w *view, b *box) (swing float64) {
	dim := len(b.radius)
	for i, r := range b.radius {
		own, other := v.precision[i*dim:][:i+1], w.precision[i*dim:][:i+1]
		sum := math.Abs(v.slope[i]-w.slope[i]) + (math.Abs(own[i]-other[i])+slack*own[i])*r/2
		for j, s := range b.radius[:i*(1-v.Diagonal*w.Diagonal)] {
			sum += math.Abs(own[j]-other[j]) * s
		}
		swing += 2 * r * sum
	}
	if v.distance+w.distance > purego.Remote {
		return math.Inf(1)
	}
	return swing + slack*(swing+v.distance+w.distance)
}

// greatest bounds the distance in a box from above.
func (v *view) greatest(b *box) float64 {
	dim, bound := len(b.radius), v.distance
	for i, r := range b.radius {
		row := v.precision[i*dim:][:i+1]
		sum := math.Abs(v.slope[i]) + row[i]*r/2
		for j, s := range b.radius[:i*(1-v.Diagonal)] {
			sum += math.Abs(row[j]) * s
		}
		bound += 2 * r * sum
	}
	return bound * (1 + slack)
}

// least bounds the distance in a box from below. The true minimum is a quadratic
// program, which a sweep of coordinate descent nearly solves. Any point of the box
// would overestimate it, so the bound comes from the dual: the distance to the plane
// that supports the box and is normal to the slope at that point. x and v are scratch.
func (c *component) least(b *box, x []float64, v *view) float64 {
	dim := len(x)
	for i := range x {
		x[i] = clamp(c.Mean[i], b.lo[i], b.hi[i])
	}
	for i := 0; i < dim && c.Diagonal == 0; i++ {
		row, slope := c.precision[i*dim:][:dim], 0.0
		for j, mean := range c.Mean[:dim] {
			slope += row[j] * (x[j] - mean)
		}
		x[i] = clamp(x[i]-slope/row[i], b.lo[i], b.hi[i])
	}
	v.look(c, x)
	reach := 0.0
	for i, slope := range v.slope {
		side := b.lo[i]
		if slope < 0 {
			side = b.hi[i]
		}
		term := slope * (side - c.Mean[i])
		reach += term - slack*math.Abs(term)
	}
	if !(reach > 0 && v.distance > 0 && v.distance < purego.Remote) {
		return 0
	}
	return reach / v.distance * reach
}

func clamp(x, lo, hi float64) float64 {
	if x < lo {
		return lo
	}
	if x > hi {
		return hi
	}
	return x
}

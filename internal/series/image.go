package series

import "github.com/dualtree/dualtree/internal/flat"

// Image reports whether all the pairs between two nodes are nearest at one image
// of a periodic box. If that image is across the boundary, blur is over 0: the
// library's distances are then rounded to an ulp of the period, and blur bounds how
// far they are from those that a series works with.
func Image(queries *flat.Tree, q int, references *flat.Tree, r int) (blur float64, single bool) {
	for axis, period := range references.Points.Metric.Periods {
		qLo, qHi := queries.Box(q, axis)
		lo, hi := references.Box(r, axis)
		switch half := period / 2; {
		case qHi-lo <= half && hi-qLo <= half:
		case qLo-hi >= half || lo-qHi >= half:
			blur += 0x1.8p-53 * period
		default:
			return 0, false
		}
	}
	return blur, true
}

// Shift returns what to add along an axis to node n of t, to take it to its single
// image nearest node m of other: 0, or a period either way.
func Shift(t *flat.Tree, n int, other *flat.Tree, m, axis int) float64 {
	if len(t.Points.Metric.Periods) == 0 {
		return 0
	}
	lo, hi := t.Box(n, axis)
	otherLo, otherHi := other.Box(m, axis)
	switch period := t.Points.Metric.Periods[axis]; {
	case otherLo-hi >= period/2:
		return period
	case lo-otherHi >= period/2:
		return -period
	}
	return 0
}

// Apart returns x + shift - y, rounded once. It takes the period from whichever
// coordinate is in the upper half of the box, which is exact.
func Apart(x, y, shift float64) float64 {
	if shift > 0 {
		return x - (y - shift)
	}
	return (x + shift) - y
}

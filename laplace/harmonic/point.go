package harmonic

import "math"

// FarAt returns a multipole expansion's potential at one target, truncated to an order,
// and after it the gradient if asked. For one target it is far quicker than [Operators.EvalFar].
func (e *Expansion) FarAt(order int, target [3]float64, gradient bool) (values [4]float64, err error) {
	if err := e.check(order); err != nil {
		return values, err
	}
	x, y, z := target[0]-e.Centre[0], target[1]-e.Centre[1], target[2]-e.Centre[2]
	inverse := 1 / math.Sqrt(x*x+y*y+z*z)
	unit := e.Scale * inverse * inverse
	x, y, z = x*unit, y*unit, z*unit
	squared, spiral, degrees := x*x+y*y+z*z, complex(1, 0), order
	if gradient {
		degrees++
	}
	for m := range degrees {
		// These sum the terms of index m, and those of the degree below and the indices around m.
		var own, above, below, same complex128
		now, before, factors := 1.0, 0.0, recurrences[m]
		for n := m; n < degrees; n++ {
			f := now * (factorials[n+m] * factorials[n-m])
			if own += times(f, e.term(n, m, order)); gradient {
				above += times(f, e.term(n-1, m+1, order))
				below += times(f, e.term(n-1, m-1, order))
				same += times(f, e.term(n-1, m, order))
			}
			now, before = factors[2*(n-m)]*z*now-factors[2*(n-m)+1]*squared*before, now
		}
		factor := constant(m, m, false) * float64(1+min(m, 1))
		for c, sum := range withGradient(own, above, below, same, -1) {
			values[c] += (real(sum)*real(spiral) + imag(sum)*imag(spiral)) * factor
		}
		spiral *= complex(x, y)
	}
	return [4]float64{values[0] * inverse, values[1] / e.Scale * inverse, values[2] / e.Scale * inverse, values[3] / e.Scale * inverse}, nil
}

func times(f float64, c complex128) complex128 { return complex(f*real(c), f*imag(c)) }

// term returns a coefficient of the expansion as truncated to an order. m is at least -1.
func (e *Expansion) term(n, m, order int) complex128 {
	if n >= order || max(m, -m) > n {
		return 0
	}
	at := n*(n+1) + 2*max(m, -m)
	if m < 0 {
		return complex(-e.Coefficients[at], e.Coefficients[at+1])
	}
	return complex(e.Coefficients[at], e.Coefficients[at+1])
}

// withGradient returns a coefficient, and then those of the gradient times the scale.
//
// A derivative of a harmonic is a harmonic of the next degree: the one above for S, whose
// side is -1, and the one below for R. So they come from that degree's terms around the same index.
func withGradient(own, above, below, same complex128, side float64) [4]complex128 {
	return [4]complex128{own, times(side/2, below-above), times(side/2, below+above) * 1i, -same}
}

// Package power holds the polynomials that the exponential routines take.
package power

// A Polynomial gives 2^f on [0, 1], with a bound on its relative error.
type Polynomial struct {
	Relative float64
	Terms    []float64
}

// powers are the minimax polynomials with constant term 1, so that K(0) is exact.
var powers = []Polynomial{
	{8.6e-5, []float64{1, 0.6951167864453957, 0.2276449911353955, 0.07706704207206985}},
	{8.3e-8, []float64{
		1, 0.693151311807523, 0.24016445013606755, 0.055799913145968064, 0.009017030284436749, 0.0018671300819070081,
	}},
	{4.4e-11, []float64{
		1, 0.6931471843442211, 0.2402264051163388, 0.055505023019490535, 0.009614283174810055, 0.0013419015679733937,
		0.00014377207527986298, 2.143061550182571e-05,
	}},
	{5e-16, []float64{
		1, 0.693147180559946, 0.2402265069590633, 0.055504108665602236, 0.009618129099550895, 0.0013333558629562677,
		0.0001540351230973395, 1.5253175053795247e-05, 1.320836730822005e-06, 1.025321230405209e-07,
		6.559529835517271e-09, 6.26346527342259e-10,
	}},
}

// Within returns the shortest polynomial that meets a tolerance, or else the best.
func Within(tolerance float64) Polynomial {
	for _, p := range powers {
		if p.Relative <= tolerance {
			return p
		}
	}
	return powers[len(powers)-1]
}

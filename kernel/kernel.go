// Package kernel sums a decreasing function of distance over weighted points.
//
// For every query and every column of weights, the error is at most eps times the
// sum of |w| K. With weights of one sign, that is a relative error of eps. The only
// allowances are 1e-300 times the sum of |w|, and the effect of a few ulps in each
// squared distance. An eps under 2e-13 sums everything, and is then as accurate as
// rounding allows: to 2e-13 at worst. The bits of the result do not depend on the
// number of workers.
//
// On a sphere, a kernel is a function of the chord between two points. In a periodic
// box, each pair counts once, at its nearest image. Manhattan and Chebyshev spaces
// are refused.
package kernel

// A Kernel is a function K of distance that is never negative and never rises.
type Kernel interface {
	// Eval replaces each squared distance by K. Workers call it at the same time,
	// and also at distances that no pair of points has.
	Eval(squared []float64)
}

// Func makes a [Kernel] of your own function.
type Func func(squared []float64)

// Eval calls f.
func (f Func) Eval(squared []float64) { f(squared) }

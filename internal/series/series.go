// Package series is the seam between package kernel's summation and the kernels
// that bring more than a function.
package series

// A Builtin is one of this module's own kernels.
type Builtin interface {
	// Check reports a bad parameter.
	Check() error
	// Within returns a form of Eval for whole blocks whose relative error is
	// no more than tolerance, or else is at rounding level, and that error.
	Within(tolerance float64) (eval func(squared []float64), relative float64)
}

package series

// PastCeiling stands for a sum that was shown to be above its ceiling. No true sum comes near it.
const PastCeiling = 1e250

// An Interest is the range in which each query's sum matters, for a batch call with
// one column of weights. Each end is nil, or has a value from 0 to 1e200 for each query.
type Interest struct {
	// Floors let the error reach eps times the floor, where that is more than the sum of |w| K.
	Floors []float64
	// Ceilings let the result be [PastCeiling], where the sum of |w| K is above the ceiling.
	Ceilings []float64
}

// A Focused kernel is one whose sums matter only within an interest.
type Focused struct {
	Kernel interface{ Eval(squared []float64) }
	Interest
}

// Eval is that of the kernel within.
func (f Focused) Eval(squared []float64) { f.Kernel.Eval(squared) }

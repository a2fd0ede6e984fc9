package classify

import (
	"math"
	"sync"

	"github.com/dualtree/dualtree/kernel"
)

// A side's score is a constant, plus a factor times the kernel sum over its members.
type side struct {
	kernel                 kernel.Kernel
	logFactor, logConstant float64
	// averages says that the factor divides by the number of members, so that it
	// must grow when one is left out.
	averages bool

	members portion
	weights []float64 // of the members, or nil for 1 each
	fields  [len(accuracies)]lazyField
}

// A lazyField is made on first use, as most models never see a one-point call.
type lazyField func() (*kernel.Field, error)

func (s *side) prepare(weights []float64) {
	s.weights = s.members.gather(weights)
	for level, eps := range accuracies {
		s.fields[level] = s.field(eps)
	}
}

func (s *side) field(eps float64) lazyField {
	return sync.OnceValues(func() (*kernel.Field, error) {
		return kernel.NewField(s.members.tree, s.kernel, eps, &kernel.Options{Weights: s.weights})
	})
}

// score turns the logarithm of a sum into that of the score.
func (s *side) score(logSum float64) float64 { return logAdd(logSum+s.logFactor, s.logConstant) }

// logSumFor returns the logarithm of the sum that would reach a log score without
// the constant, or else that of a number above every sum.
func (s *side) logSumFor(logScore float64) float64 { return min(logScore-s.logFactor, 400) }

// logBoost makes up for leaving out a member.
func (s *side) logBoost() float64 {
	if n := s.members.tree.Len(); s.averages && n > 1 {
		return math.Log1p(1 / float64(n-1))
	}
	return 0
}

var oneSums = sync.Pool{New: func() any { return new([1]float64) }}

func logSumAt(field lazyField, p []float64) (float64, error) {
	f, err := field()
	if err != nil {
		return 0, err
	}
	sum := oneSums.Get().(*[1]float64)
	defer oneSums.Put(sum)
	_, err = f.LogAt(sum[:0], p)
	return sum[0], err
}

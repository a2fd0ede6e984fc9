package classify

import (
	"math"
	"sync"

	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// A portion is some or all of a tree's points, as a tree of their own.
type portion struct {
	tree *tree.Tree
	rows []int // in the whole tree; nil if this is it
}

func whole(t *tree.Tree) portion { return portion{tree: t} }

func (p portion) row(i int) int {
	if p.rows == nil {
		return i
	}
	return p.rows[i]
}

// pick returns the portion whose row i is the point at positions[i].
func (p portion) pick(positions []int, workers int) (portion, error) {
	rows := make([]int, len(positions))
	for i, position := range positions {
		rows[i] = p.row(p.tree.Row(position))
	}
	t, err := p.tree.Subset(positions, workers)
	return portion{t, rows}, err
}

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
	if weights != nil {
		s.weights = make([]float64, s.members.tree.Len())
		for i := range s.weights {
			s.weights[i] = weights[s.members.row(i)]
		}
	}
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

// sumFor returns the sum that would reach a log score without the constant, or else
// a number above every sum.
func (s *side) sumFor(logScore float64) float64 { return math.Exp(min(logScore-s.logFactor, 400)) }

// logBoost makes up for leaving out a member.
func (s *side) logBoost() float64 {
	if n := s.members.tree.Len(); s.averages && n > 1 {
		return math.Log1p(1 / float64(n-1))
	}
	return 0
}

var oneSums = sync.Pool{New: func() any { return new([1]kernel.Scaled) }}

func sumAt(field lazyField, p []float64) (kernel.Scaled, error) {
	f, err := field()
	if err != nil {
		return kernel.Scaled{}, err
	}
	sum := oneSums.Get().(*[1]kernel.Scaled)
	defer oneSums.Put(sum)
	_, err = f.ScaledAt(sum[:0], p)
	return sum[0], err
}

// logBounds encloses the logarithm of a true sum, given an estimate whose error is
// at most eps times the greater of that sum and the floor.
func logBounds(sum kernel.Scaled, eps, floor float64) (lo, hi float64) {
	if sum.Scale != 0 {
		floor = 0 // a sum that had to be rescaled owes nothing to its floor
	}
	v := max(sum.Value, 0)
	low := kernel.Scaled{Value: max(0, min(v/(1+eps), v-eps*floor)), Scale: sum.Scale}
	high := kernel.Scaled{Value: max(v/(1-eps), v+eps*floor), Scale: sum.Scale}
	return low.Log(), high.Log()
}

// logAdd returns ln(exp(a) + exp(b)).
func logAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if b <= a-40 { // also if b is -Inf
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}

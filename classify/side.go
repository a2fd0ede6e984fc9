package classify

import (
	"math"
	"sync"

	"github.com/dualtree/dualtree/internal/excerpt"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// A portion is some or all of a tree's points, as a tree of their own.
type portion struct {
	tree *tree.Tree
	rows []int32 // in the whole tree; nil if this is it
}

func whole(t *tree.Tree) portion { return portion{tree: t} }

func (p portion) row(i int) int {
	if p.rows == nil {
		return i
	}
	return int(p.rows[i])
}

// pick returns the portion at some positions.
func (p portion) pick(positions []int32, workers int) portion {
	some, rows := excerpt.Numbered(p.tree, positions, workers)
	for i, row := range rows {
		rows[i] = int32(p.row(int(row)))
	}
	return portion{some, rows}
}

// pickRows is pick for the rows of the whole tree that pass a test.
func (p portion) pickRows(keep func(row int) bool, workers int) portion {
	var positions []int32
	for position := range p.tree.Len() {
		if keep(p.row(p.tree.Row(position))) {
			positions = append(positions, int32(position))
		}
	}
	return p.pick(positions, workers)
}

// gather returns the portion's own values, out of those for the whole tree or nil.
func (p portion) gather(values []float64) []float64 {
	if values == nil || p.rows == nil {
		return values
	}
	own := make([]float64, len(p.rows))
	for i, row := range p.rows {
		own[i] = values[row]
	}
	return own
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

// A tolerance is a sum's eps, and the most that it can move the sum's logarithm.
type tolerance struct{ eps, shift float64 }

func newTolerance(eps float64) tolerance { return tolerance{eps, -math.Log1p(-eps)} }

// enclose bounds the logarithm of a true sum, given that of an estimate whose error
// is at most eps times the greater of that sum and a floor.
func (t tolerance) enclose(logSum, logFloor float64) (lo, hi float64) {
	if logSum >= logFloor || t.eps == 0 {
		return logSum - t.shift, logSum + t.shift
	}
	part := math.Exp(logSum - logFloor)
	return logFloor + math.Log(max(0, part-t.eps)), max(logSum+t.shift, logFloor+math.Log(part+t.eps))
}

// logAdd returns ln(exp(a) + exp(b)).
func logAdd(a, b float64) float64 {
	if b < -math.MaxFloat64 {
		return a
	}
	return logAddFinite(a, b)
}

// logAddFinite is apart, so that the usual case of [logAdd] is inlined.
func logAddFinite(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if b <= a-40 {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}

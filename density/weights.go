package density

import (
	"fmt"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/internal/check"
)

// weigh keeps the weights scaled to a greatest of 1, so that their size cannot spoil a sum.
func (s *smoother) weigh(weights []float64) error {
	if weights == nil {
		s.total = float64(s.points.Len())
		return nil
	}
	if err := check.Column("weight", weights, s.points.Len(), 0, 1e150); err != nil {
		return err
	}
	greatest := slices.Max(weights)
	if greatest == 0 {
		return fmt.Errorf("%w: every weight is 0", ErrDegenerate)
	}
	s.weights = make([]float64, len(weights))
	for i, w := range weights {
		s.weights[i] = w / greatest
	}
	s.total = floats.SumCompensated(s.weights)
	s.running = make([]float64, len(weights))
	for position := range s.running {
		s.running[position] = s.weights[s.points.Row(position)]
	}
	floats.CumSum(s.running, s.running)
	return nil
}

// positionAt returns the point that lies a share of the way through the weight, from 0 up to 1.
// It is never one of no weight.
func (s *smoother) positionAt(share float64) int {
	if s.weights == nil {
		return int(share * s.total)
	}
	passed := share * s.running[len(s.running)-1]
	return sort.Search(len(s.running), func(position int) bool { return s.running[position] > passed })
}

func (s *smoother) weight(row int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[row]
}

// otherWeights returns the total weight without each row in turn.
func (s *smoother) otherWeights() []float64 {
	others := make([]float64, s.points.Len())
	for i := range others {
		if others[i] = s.total - s.weight(i); others[i] < s.total/4 { // cancels, for one row at most
			others[i] = 0
			if s.weights != nil {
				others[i] = floats.SumCompensated(s.weights[:i]) + floats.SumCompensated(s.weights[i+1:])
			}
		}
	}
	return others
}

// mean is the weighted mean over the points of f(row). It passes over rows of no weight.
func (s *smoother) mean(f func(row int) float64) (mean float64) {
	for row := range s.points.Len() {
		if w := s.weight(row); w > 0 {
			mean += w / s.total * f(row)
		}
	}
	return mean
}

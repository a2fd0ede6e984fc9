// Package neighbor answers geometric questions about point sets. The answers are
// exact unless you ask for an approximation.
//
// Results are in the order of the query rows, and name references by their rows.
// Neighbours are ordered by squared distance and then by row. A radius is strict unless
// the options say otherwise, and is judged on the distance that results report.
// The answers are the same on every instruction set, for any number of workers.
//
// Functions whose names end in To take one point. They allocate nothing beyond
// their result, and any number of goroutines may call them on one tree.
package neighbor

import (
	"fmt"
	"math"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Neighbor is a reference row and its distance from a query.
type Neighbor struct {
	Index    int
	Distance float64
}

// checkSize refuses a result of too many neighbours.
func checkSize(neighbours float64, maxBytes int64) error {
	if err := memory.CheckResult(16*neighbours, maxBytes); err != nil {
		return fmt.Errorf("%w: %w", tree.ErrTooLarge, err)
	}
	return nil
}

func checkRadius(radius float64) error {
	if !(radius >= 0) || math.IsInf(radius, 0) {
		return fmt.Errorf("%w: radius %g is not a finite number from 0 up", tree.ErrArgument, radius)
	}
	return nil
}

func orDefault[T any](opts *T) (o T) {
	if opts != nil {
		o = *opts
	}
	return o
}

// keepAll is the Score of rules that leave all pruning to their base case.
type keepAll struct{}

func (keepAll) Score(_ tree.Node, pairs *traverse.Pairs) {
	for i := range pairs.Verdicts {
		pairs.Verdicts[i] = traverse.Keep
	}
}

// justAbove is the least float64 over a squared distance.
func justAbove(squared float64) float64 { return math.Float64frombits(math.Float64bits(squared) + 1) }

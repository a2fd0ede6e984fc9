// Package neighbor answers geometric questions about point sets. The answers are
// exact unless you ask for an approximation.
//
//   - The k nearest or farthest: [Nearest] and [Farthest], narrowed by [NewSubset] or [Sample].
//   - Within a radius: [Count], [Counts], [Search] and [Stream].
//   - In a box or a polytope: [CountIn] and [SearchIn].
//   - One extreme pair: [ClosestPair], [FarthestPair], [Hausdorff] and [DirectedHausdorff].
//   - The minimum spanning tree: [SpanningTree].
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

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Neighbor is a reference row and its distance from a query.
type Neighbor struct {
	Index    int
	Distance float64
}

// The bytes that one entry of a result takes.
const countBytes, neighborBytes = 8, 16

func checkFromZero(name string, value float64) error {
	if !(value >= 0) || math.IsInf(value, 0) {
		return fmt.Errorf("%w: %s %g is not a finite number from 0 up", tree.ErrArgument, name, value)
	}
	return nil
}

// ownRows is the number of references that the join hides from each query.
func ownRows(join tree.Join) int { return hit.OneIf(join.SkipsSelf()) }

// passes shares a run's progress among n passes over the queries.
func passes(run traverse.Run, n int) func(pass int) traverse.Run {
	told := 0
	return func(pass int) traverse.Run {
		part := run
		if run.Progress != nil {
			part.Progress = func(done, total int) {
				if all := int((int64(pass)*int64(total) + int64(done)) / int64(n)); all > told {
					told = all
					run.Progress(all, total)
				}
			}
		}
		return part
	}
}

package npoint

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dualtree/dualtree/tree"
)

// Partition cuts space into n compact jackknife regions, which hold about equal numbers of
// the first tree's points: make that the randoms. It returns the region of each row of
// each tree, for [PairOptions].
func Partition(n int, trees ...*tree.Tree) ([][]int, error) {
	if len(trees) == 0 {
		return nil, fmt.Errorf("%w: no trees to partition", tree.ErrArgument)
	}
	guide := trees[0]
	for i, t := range trees {
		if err := tree.Cross(t, guide).Check(); err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
	}
	if n < 2 || n > min(MaxRegions, guide.Len()) {
		return nil, fmt.Errorf("%w: %d regions: there must be from 2 to %d, and no more than the %d points", tree.ErrArgument, n, MaxRegions, guide.Len())
	}
	// Even steps in tree order are spread evenly over the points.
	const samplesPerRegion = 1024
	var sample []int
	for position, step := 0, max(1, guide.Len()/(n*samplesPerRegion)); position < guide.Len(); position += step {
		sample = append(sample, position)
	}
	root := newCut(guide, sample, 0, n)

	labels := make([][]int, len(trees))
	for i, t := range trees {
		labels[i] = make([]int, t.Len())
		for position := range t.Len() {
			labels[i][t.Row(position)] = root.find(t, position)
		}
	}
	return labels, nil
}

// A cut divides space at a coordinate, or with no halves is one region.
type cut struct {
	halves []cut
	axis   int
	at     float64
	region int
}

// newCut shares some positions among n regions, numbered from first.
func newCut(t *tree.Tree, positions []int, first, n int) cut {
	if n == 1 {
		return cut{region: first}
	}
	axis, lower := widestAxis(t, positions), n/2
	slices.SortFunc(positions, func(a, b int) int { return cmp.Compare(t.Coordinate(a, axis), t.Coordinate(b, axis)) })
	middle := int(int64(len(positions)) * int64(lower) / int64(n))
	c := cut{axis: axis, at: t.Coordinate(positions[middle], axis)}
	c.halves = []cut{newCut(t, positions[:middle], first, lower), newCut(t, positions[middle:], first+lower, n-lower)}
	return c
}

func widestAxis(t *tree.Tree, positions []int) (widest int) {
	width := 0.0
	for axis := range t.Axes() {
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, p := range positions {
			lo, hi = min(lo, t.Coordinate(p, axis)), max(hi, t.Coordinate(p, axis))
		}
		if hi-lo > width {
			widest, width = axis, hi-lo
		}
	}
	return widest
}

func (c *cut) find(t *tree.Tree, position int) int {
	for c.halves != nil {
		if t.Coordinate(position, c.axis) < c.at {
			c = &c.halves[0]
		} else {
			c = &c.halves[1]
		}
	}
	return c.region
}

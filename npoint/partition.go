package npoint

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/internal/quantile"
	"github.com/dualtree/dualtree/purego"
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
	room := len(sample) + purego.Lanes
	k := cutter{guide, make([]float64, room), make([]float64, room)}
	root := k.divide(sample, 0, n)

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

// A cutter holds the memory for cutting one tree's points.
type cutter struct {
	*tree.Tree
	values, scratch []float64
}

// divide shares some positions among n regions, numbered from first.
func (k *cutter) divide(positions []int, first, n int) cut {
	if n == 1 || len(positions) == 0 {
		return cut{region: first}
	}
	var c cut
	widest := 0.0
	for axis := range k.Axes() {
		values := k.gather(positions, axis)
		if width := floats.Max(values) - floats.Min(values); width > widest {
			c.axis, widest = axis, width
		}
	}
	values, lower := k.gather(positions, c.axis), n/2
	c.at = quantile.Select(values, k.scratch[:len(values)], int(int64(len(values))*int64(lower)/int64(n)))
	middle := 0
	for i, position := range positions {
		if k.Coordinate(position, c.axis) < c.at {
			positions[i], positions[middle] = positions[middle], position
			middle++
		}
	}
	c.halves = []cut{k.divide(positions[:middle], first, lower), k.divide(positions[middle:], first+lower, n-lower)}
	return c
}

func (k *cutter) gather(positions []int, axis int) []float64 {
	column := k.Storage().Column(axis)
	for i, position := range positions {
		k.values[i] = column[position]
	}
	return k.values[:len(positions)]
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

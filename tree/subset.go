package tree

import (
	"fmt"
	"slices"

	"github.com/dualtree/dualtree/internal/flat"
)

// Subset builds a tree whose row i is the point at positions[i], with the same
// stored coordinates and options. workers limits the goroutines; 0 is all cores.
func (t *Tree) Subset(positions []int, workers int) (*Tree, error) {
	if err := All(t).Check(); err != nil {
		return nil, err
	}
	if len(positions) > maxPoints {
		return nil, fmt.Errorf("%w: %d points, over %d", ErrTooLarge, len(positions), maxPoints)
	}
	if i := slices.IndexFunc(positions, func(p int) bool { return p < 0 || p >= t.Len() }); i >= 0 {
		return nil, &RowError{i, fmt.Errorf("%w: position %d is not among %d points", ErrArgument, positions[i], t.Len())}
	}
	s := &Tree{dim: t.dim, options: t.options}
	s.flat.Resize(len(positions), t.Axes(), t.Space().metric)
	for axis := range t.Axes() {
		from, to := t.flat.Column(axis), s.flat.Column(axis)
		for i, position := range positions {
			to[i] = from[position]
		}
	}
	for i := range positions {
		s.flat.Rows[i] = int64(i)
	}
	s.flat.Build(flat.Leaf{Points: t.options.LeafSize, Width: t.options.Resolution}, workers)
	return s, nil
}

package laplace

import (
	"fmt"

	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Field is weighted references, ready to be summed at one point after another,
// from any number of goroutines. It lasts until the tree is Reset.
//
// For many references it keeps their expansions, so the time for a point grows only as
// the logarithm of their number. For many points, [Sum] is still far quicker.
type Field struct {
	field        *kernel.Field
	dim, lifted  int // the coordinates of a point, as given and as summed
	withGradient bool
}

// NewField prepares sums over references. Of the options it uses the weights, the
// softening, Gradient and the workers.
func NewField(references *tree.Tree, eps float64, opts *Options) (*Field, error) {
	o := *zero.IfNil(opts)
	join, err := lift(tree.All(references), o)
	if err != nil {
		return nil, err
	}
	field, err := kernel.NewField(join.References(), inverse{o.Softening, o.Gradient}, eps, &kernel.Options{Run: traverse.Run{Workers: o.Workers}, Weights: o.Weights})
	if err != nil {
		return nil, err
	}
	return &Field{field, references.Dim(), join.References().Dim(), o.Gradient}, nil
}

// At appends to dst the potential at p, and then its gradient if that was asked for.
func (f *Field) At(dst, p []float64) ([]float64, error) {
	if f == nil || f.field == nil {
		return dst, fmt.Errorf("%w: the field was not made by NewField", tree.ErrArgument)
	}
	if len(p) != f.dim {
		return dst, fmt.Errorf("%w: %d coordinates, not %d", tree.ErrPoint, len(p), f.dim)
	}
	var point [3]float64
	var room [4]float64
	copy(point[:], p)
	sums, err := f.field.At(room[:0], point[:f.lifted])
	if f.withGradient && err == nil {
		sums = sums[:1+f.dim]
	}
	return append(dst, sums...), err
}

package density

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/tree"
)

// A whitening maps x to root⁻¹(x - origin), where the kernel is round.
type whitening struct {
	root   *mat.TriDense // lower
	origin []float64     // among the points, so that an offset costs no digits
}

// row returns a row of root, up to its diagonal.
func (w *whitening) row(i int) []float64 {
	raw := w.root.RawTriangular()
	return raw.Data[i*raw.Stride:][:i+1]
}

func (w *whitening) apply(p []float64) {
	for i := range p {
		row := w.row(i)
		p[i] = (p[i] - w.origin[i] - floats.Dot(row[:i], p[:i])) / row[i]
	}
}

// stretch turns a whitened displacement back into the points' coordinates.
func (w *whitening) stretch(step []float64) {
	for i := len(step) - 1; i >= 0; i-- {
		step[i] = floats.Dot(w.row(i), step[:i+1])
	}
}

func (w *whitening) logDeterminant() (sum float64) {
	for i := range w.origin {
		sum += math.Log(w.root.At(i, i))
	}
	return sum
}

func (w *whitening) tree(ctx context.Context, t *tree.Tree, workers int) (*tree.Tree, error) {
	const grain = 4096
	dim := t.Dim()
	rows := memory.Resize[float64](nil, t.Len()*dim)
	err := parallel.For(ctx, workers, t.Len(), grain, func(start, end int) {
		for position := start; position < end; position++ {
			w.apply(stored(rows[t.Row(position)*dim:][:dim], t, position))
		}
	})
	if err != nil {
		return nil, err
	}
	white, err := tree.New(rows, dim, &tree.Options{Workers: workers})
	if err != nil {
		return nil, fmt.Errorf("in units of the bandwidth: %w", err)
	}
	return white, nil
}

// whitenBy sets the bandwidth matrix to root rootᵀ.
func (s *smoother) whitenBy(ctx context.Context, root *mat.TriDense) (err error) {
	switch {
	case onSphere(s.points):
		return fmt.Errorf("%w: a bandwidth on a sphere is one number", tree.ErrArgument)
	case s.points.Dim() == 1:
		s.h = root.At(0, 0)
		return nil
	}
	s.h, s.whitening = 1, &whitening{root, s.anchor()}
	s.white, err = s.whitening.tree(ctx, s.points, s.workers)
	return err
}

// anchor returns about the weighted median of each stored coordinate. Subtracting it costs
// most points no digits, however far out a few may be.
func (s *smoother) anchor() []float64 {
	var positions [31]int
	for i := range positions {
		positions[i] = s.positionAt((float64(i) + 0.5) / float64(len(positions)))
	}
	medians := make([]float64, s.points.Axes())
	for axis := range medians {
		var values [len(positions)]float64
		for i, position := range positions {
			values[i] = s.points.Coordinate(position, axis)
		}
		slices.Sort(values[:])
		medians[axis] = values[len(values)/2]
	}
	return medians
}

// stored fills p with the stored coordinates at a position.
func stored(p []float64, t *tree.Tree, position int) []float64 {
	for axis := range p {
		p[axis] = t.Coordinate(position, axis)
	}
	return p
}

package density

import (
	"context"
	"fmt"
	"math"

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
	rows, err := storedRows(ctx, t, workers, w.apply)
	if err != nil {
		return nil, err
	}
	white, err := tree.New(rows, t.Dim(), &tree.Options{Workers: workers})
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

// anchor returns the stored coordinates of a heaviest point.
func (s *smoother) anchor() []float64 {
	best := 0
	for position := range s.points.Len() {
		if s.weight(s.points.Row(position)) > s.weight(s.points.Row(best)) {
			best = position
		}
	}
	return stored(make([]float64, s.points.Axes()), s.points, best)
}

// stored fills p with the stored coordinates at a position.
func stored(p []float64, t *tree.Tree, position int) []float64 {
	for axis := range p {
		p[axis] = t.Coordinate(position, axis)
	}
	return p
}

// storedRows copies the stored coordinates into the caller's row order, and has adjust change each row.
func storedRows(ctx context.Context, t *tree.Tree, workers int, adjust func(p []float64)) ([]float64, error) {
	const grain = 4096
	axes := t.Axes()
	rows := memory.Resize[float64](nil, t.Len()*axes)
	return rows, parallel.For(ctx, workers, t.Len(), grain, func(start, end int) {
		for position := start; position < end; position++ {
			adjust(stored(rows[t.Row(position)*axes:][:axes], t, position))
		}
	})
}

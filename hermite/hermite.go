// Package hermite expands sums of the Gaussian exp(-|t-s|²/2h²) in series.
//
// With lengths in units of √2 h, and h_n(x) = H_n(x) exp(-x²) the Hermite
// functions, a far-field (Hermite) expansion about a centre c among the sources is
//
//	Φ(t) = Σ_i A_i h_i(t-c),    A_i = Σ_s w (s-c)^i / i!
//
// and a local (Taylor) expansion about a centre c among the targets is
//
//	Φ(t) = Σ_j C_j (c-t)^j / j!,    C_j = Σ_s w h_j(c-s).
//
// i and j have an index for each axis, each running up to that axis's own order.
// So every translation is a product of one small matrix for each axis, and is
// applied an axis at a time. [Bound] bounds the error. [NewChebyshev] gives the same
// operations in a form that needs fewer terms. The package knows no tree.
package hermite

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/purego"
)

const (
	// MaxDim is the most axes of an expansion.
	MaxDim = 8
	// MaxOrder is the most terms along one axis.
	MaxOrder = 48

	maxSize = 1 << 20
	lanes   = purego.Lanes
)

// ErrShape reports arguments that do not fit each other.
var ErrShape = errors.New("hermite: invalid shape")

// An Order holds the number of terms along each axis, and 0 for axes past the last.
type Order [MaxDim]uint8

// Size returns the number of values that hold an expansion of this order.
func (o Order) Size() int {
	size, last := 1, 0
	for _, p := range o {
		if p > 0 {
			size, last = min(size*max(last, 1), maxSize), int(p)
		}
	}
	return min(size*memory.Padded(last), maxSize)
}

// An Expansion is a far-field or a local series. Operations add to it, so start
// with zeros.
type Expansion struct {
	// The centre is Centre + Offset, a sum that is never rounded. With a corner and
	// the half-widths there, even a box that is a few floats wide has its true centre.
	Centre, Offset [MaxDim]float64
	// Radius holds the half-widths of a box about the centre. Only [NewChebyshev]
	// needs it, and there a shift's smaller box must lie within its larger one.
	Radius [MaxDim]float64
	Order  Order
	// Coefficients holds Order.Size() values: row-major, with the last axis
	// padded to a multiple of 8.
	Coefficients []float64
}

// NewExpansion returns an empty expansion.
func NewExpansion(centre []float64, order Order) *Expansion {
	e := &Expansion{Order: order, Coefficients: make([]float64, order.Size())}
	copy(e.Centre[:], centre)
	return e
}

// from returns how far the centre lies past another's, along an axis.
func (e *Expansion) from(other *Expansion, axis int) float64 {
	return (e.Centre[axis] - other.Centre[axis]) + (e.Offset[axis] - other.Offset[axis])
}

// A Transform holds a bandwidth, and room to work in. It serves one goroutine.
type Transform struct {
	dim    int
	scale  float64 // from coordinates to units of √2 h
	family family

	tables   [MaxDim]purego.Columns // of a basis along each axis, a column for each degree
	partial  [MaxDim][]float64      // results between one axis and the next
	offsets  [chunk]float64
	values   [chunk]float64
	stages   [2][]float64
	spare    [][]float64 // for sums by halves
	matrices [MaxDim]matrix
}

// New returns a transform by Hermite and Taylor series, for points of dim coordinates and the bandwidth h.
func New(dim int, h float64) (*Transform, error) {
	if dim < 1 || dim > MaxDim || !(h >= 1e-150 && h <= 1e150) {
		return nil, fmt.Errorf("%w: %d dimensions with bandwidth %g", ErrShape, dim, h)
	}
	scale := 1 / (math.Sqrt2 * h)
	return &Transform{dim: dim, scale: scale, family: &taylor{dim: dim, scale: scale}}, nil
}

func (t *Transform) check(expansions ...*Expansion) error {
	t = zero.IfNil(t)
	for _, e := range expansions {
		if e == nil || t.dim == 0 || !t.within(e.Order, nil) {
			return fmt.Errorf("%w: an expansion needs an order from 1 to %d on just %d axes", ErrShape, MaxOrder, t.dim)
		}
		if size := e.Order.Size(); size >= maxSize || len(e.Coefficients) < size {
			return fmt.Errorf("%w: %d coefficients for order %v", ErrShape, len(e.Coefficients), e.Order)
		}
	}
	return nil
}

// within reports whether an order is valid, and no more than a limit's if there is one.
func (t *Transform) within(o Order, limit *Expansion) bool {
	for axis, p := range o {
		if (p > 0) != (axis < t.dim) || p > MaxOrder || limit != nil && p > limit.Order[axis] {
			return false
		}
	}
	return true
}

// strides returns the distance between neighbouring coefficients along each axis.
func (t *Transform) strides(o Order) (strides [MaxDim]int) {
	strides[t.dim-1] = 1
	for axis, stride := t.dim-2, memory.Padded(int(o[t.dim-1])); axis >= 0; axis-- {
		strides[axis] = stride
		stride *= int(o[axis])
	}
	return strides
}

// byHalves has add put the terms from start to end into dst. Long runs are summed
// by halves, which keeps the rounding error from growing with their length.
func (t *Transform) byHalves(dst []float64, start, end, longest, depth int, add func(dst []float64, start, end int)) {
	if end-start <= longest {
		add(dst, start, end)
		return
	}
	middle := start + (end-start+longest-1)/longest/2*longest
	t.byHalves(dst, start, middle, longest, depth, add)
	if depth == len(t.spare) {
		t.spare = append(t.spare, nil)
	}
	other := append(t.spare[depth][:0], make([]float64, len(dst))...)
	t.spare[depth] = other
	t.byHalves(other, middle, end, longest, depth+1, add)
	floats.Add(dst, other)
}

package neighbor

import (
	"fmt"
	"math"
	"slices"

	"github.com/dualtree/dualtree/tree"
)

// A Region is a box, a convex polytope, or the part that they share. It includes
// its boundary. The zero Region is all of space.
type Region struct {
	// Min and Max are the corners of an axis-aligned box, or both empty. They may be
	// infinite. Along a periodic axis the box wraps, so -0.1 to 0.1 spans the seam.
	// On a sphere they are a latitude and a longitude; 170 to 190 spans the date line.
	// Along an axis that wraps, both ends are infinite or neither is.
	Min, Max []float64
	// HalfSpaces are the faces of a polytope, which need not be bounded.
	HalfSpaces []HalfSpace
}

// A HalfSpace holds the points x with Normal·x <= Offset, summed axis by axis.
//
// Normal must be 0 along a periodic axis, where there are no sides. On a sphere, x is
// the 3-D point that [tree.Tree.Embed] gives, and the half-space is a cap.
type HalfSpace struct {
	Normal []float64
	Offset float64
}

// A fence is a region in a tree's stored coordinates: lists of slabs and cuts, of which a
// point must pass all. Where a wedge is over half a sphere, either cut of a pair will do.
type fence struct {
	slabs   []slab
	cuts    []cut
	axes    []int // of the cuts' terms, end to end
	weights []float64

	corner, stored []float64
}

// A slab is an interval along an axis. It wraps round if lo is over hi.
type slab struct {
	axis   int
	lo, hi float64
}

// A cut is a half-space, with only its terms that are not 0.
type cut struct {
	start, end int // in the fence's terms
	limit      float64
	orNext     bool
}

func (f *fence) set(t *tree.Tree, r Region) error {
	if err := tree.All(t).Check(); err != nil {
		return err
	}
	f.slabs, f.cuts, f.axes, f.weights = f.slabs[:0], f.cuts[:0], f.axes[:0], f.weights[:0]
	if len(r.Min)+len(r.Max) > 0 {
		if err := f.addBox(t, r.Min, r.Max); err != nil {
			return err
		}
	}
	for i, h := range r.HalfSpaces {
		if err := h.check(t); err != nil {
			return fmt.Errorf("%w: half-space %d %w", tree.ErrArgument, i, err)
		}
		f.add(0, h.Offset, false, h.Normal...)
	}
	return nil
}

func (h HalfSpace) check(t *tree.Tree) error {
	const most = 1e150 // keeps every sum of products finite
	if len(h.Normal) != t.Axes() {
		return fmt.Errorf("has a normal of %d components, not %d", len(h.Normal), t.Axes())
	}
	if math.IsNaN(h.Offset) || math.IsInf(h.Offset, 0) {
		return fmt.Errorf("has offset %g, which is not finite", h.Offset)
	}
	for axis, w := range h.Normal {
		if !(math.Abs(w) <= most) {
			return fmt.Errorf("has %g in its normal, which is not within ±%g", w, most)
		}
		if w != 0 && t.Space().Period(axis) > 0 {
			return fmt.Errorf("cuts axis %d, which is periodic and so has no sides", axis)
		}
	}
	return nil
}

// add appends a cut whose normal starts at an axis.
func (f *fence) add(axis int, limit float64, orNext bool, normal ...float64) {
	start := len(f.axes)
	for i, w := range normal {
		if w != 0 {
			f.axes, f.weights = append(f.axes, axis+i), append(f.weights, w)
		}
	}
	f.cuts = append(f.cuts, cut{start, len(f.axes), limit, orNext})
}

func (f *fence) addBox(t *tree.Tree, least, most []float64) error {
	if len(least) != t.Dim() || len(most) != t.Dim() {
		return fmt.Errorf("%w: the box has corners of %d and %d coordinates, not %d", tree.ErrArgument, len(least), len(most), t.Dim())
	}
	for axis, lo := range least {
		hi := most[axis]
		if !(lo <= hi) || math.IsInf(lo, 1) || math.IsInf(hi, -1) {
			return fmt.Errorf("%w: the box runs from %g to %g along axis %d", tree.ErrArgument, lo, hi, axis)
		}
		wraps := t.Space().Period(axis) > 0 || t.Space().Radius() > 0 && axis == 1
		if wraps && math.IsInf(lo, 0) != math.IsInf(hi, 0) {
			return fmt.Errorf("%w: the box runs from %g to %g along axis %d, which wraps and so needs both ends or neither", tree.ErrArgument, lo, hi, axis)
		}
	}
	if t.Space().Radius() > 0 {
		return f.addGraticule(t, least, most)
	}
	for axis, lo := range least {
		hi, period := most[axis], t.Space().Period(axis)
		if period == 0 {
			f.slabs = append(f.slabs, slab{axis, lo, hi})
		} else if width := hi - lo; width < period {
			if err := f.embed(t, axis, lo, hi); err != nil {
				return err
			}
			// Rounding can bring together the ends of an interval of nearly a whole period.
			if lo, hi = f.stored[axis], f.stored[t.Axes()+axis]; lo > hi || hi-lo > width-period/2 {
				f.slabs = append(f.slabs, slab{axis, lo, hi})
			}
		}
	}
	return nil
}

// addGraticule adds a box of latitude and longitude: a slab, and a wedge about the poles.
func (f *fence) addGraticule(t *tree.Tree, least, most []float64) error {
	const margin = 1e-12 // degrees, so that rounding loses no point on an edge meridian
	if err := f.embed(t, 0, max(least[0], -90), min(most[0], 90)); err != nil {
		return err
	}
	f.slabs = append(f.slabs, slab{2, min(f.stored[2], f.stored[5]), f.stored[5]}) // rounding must not make it wrap
	width := most[1] - least[1] + 2*margin
	if width >= 360 {
		return nil
	}
	if err := f.embed(t, 1, math.Mod(least[1], 360)-margin, math.Mod(most[1], 360)+margin); err != nil {
		return err
	}
	west, east := f.stored[:3], f.stored[3:]
	f.add(0, 0, width > 180, west[1], -west[0])
	f.add(0, 0, false, -east[1], east[0])
	return nil
}

// embed sets stored to two points, end to end, that are 0 but along one axis.
func (f *fence) embed(t *tree.Tree, axis int, lo, hi float64) (err error) {
	f.corner, f.stored = slices.Grow(f.corner[:0], t.Dim())[:t.Dim()], f.stored[:0]
	clear(f.corner)
	for _, f.corner[axis] = range [...]float64{lo, hi} {
		if f.stored, err = t.Embed(f.stored, f.corner); err != nil {
			return fmt.Errorf("%w: a corner of the box: %w", tree.ErrArgument, err)
		}
	}
	return nil
}

package purego

import "math"

// A Ruler finds how many of some thresholds a value has reached, from its leading
// bits. Those choose a cell, which holds at most one threshold. Adding the cell's entry
// to the bits leaves the answer above Shift, with a carry if the value is past that one.
type Ruler struct {
	Cells []int64
	// Shift is a multiple of [RulerStep], from [LeastRulerShift] to 52. First is the
	// cell of Floor, which stands for all lesser values.
	Shift, First int
	Floor        float64
}

// The shifts that a [Ruler] can have.
const (
	RulerStep       = 2
	LeastRulerShift = 40
)

// Slot returns the number of thresholds that are x or less. x is not past the last cell.
func (r *Ruler) Slot(x float64) int {
	word, shift := max(int64(math.Float64bits(x)), int64(math.Float64bits(r.Floor))), uint(r.Shift)&63
	return int((word + r.Cells[int(word>>shift)-r.First]) >> shift)
}

// Midpoint is the axis of a line of sight from the origin to each pair's midpoint.
const Midpoint = -1

// A Sight says how to split a separation in two: into rp squared and pi, across and
// along an axis, or if Polar is 1 into the squared distance and mu.
type Sight struct {
	Axis, Polar int
}

// Split returns the two parts of the separation of a query and a point, and its square.
func (s *Sight) Split(queries *Columns, query int, points *Columns, point int) (row, column, squared float64) {
	var across, along, dot, norm float64
	for axis := range queries.Count {
		x, y := queries.Data[axis*queries.Stride+query], points.Data[axis*points.Stride+point]
		offset := points.Metric.Offset(axis, x, y)
		squared, dot, norm = squared+square(offset), dot+float64((x-y)*(x+y)), norm+square(x+y)
		if axis == s.Axis {
			along = offset
		} else {
			across += square(offset)
		}
	}
	if s.Axis == Midpoint {
		along = ratio(math.Abs(dot), math.Sqrt(norm))
		across = larger(squared-square(along), 0)
	}
	if s.Polar == 1 {
		return squared, min(ratio(along, math.Sqrt(squared)), 1), squared
	}
	return across, along, squared
}

func ratio(x, y float64) float64 {
	if y > 0 {
		return x / y
	}
	return 0
}

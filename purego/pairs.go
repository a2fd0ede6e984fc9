package purego

import "math"

// A Ruler finds how many of some thresholds a value has reached, from its leading
// bits. Those choose a cell, which holds at most one threshold. Adding the cell's entry
// to the bits leaves the answer above Shift, with a carry if the value is past that one.
type Ruler struct {
	Cells []int64
	// Shift is a multiple of [RulerStep], from [LeastRulerShift] to 52. First is the
	// cell of Floor, which stands for all lesser values, as Ceiling does for greater.
	Shift, First   int
	Floor, Ceiling float64
}

// The shifts that a [Ruler] can have.
const (
	RulerStep       = 2
	LeastRulerShift = 40
)

// Slot returns the number of thresholds that are x or less.
func (r *Ruler) Slot(x float64) int {
	bits := func(x float64) int64 { return int64(math.Float64bits(x)) }
	word, shift := min(max(bits(x), bits(r.Floor)), bits(r.Ceiling)), uint(r.Shift)&63
	return int((word + r.Cells[int(word>>shift)-r.First]) >> shift)
}

// Copies is the number of histograms that [Bin] spreads its counts over, so that an
// addition seldom waits for the one before.
const Copies = 4

// Bin counts values by slot, value i in histogram i%[Copies] of those that lie end to
// end in counts. The values come in whole blocks, from the ruler's floor to its ceiling.
func Bin(counts []int64, values []float64, ruler *Ruler) {
	slots := len(counts) / Copies
	for i, x := range values {
		counts[i%Copies*slots+ruler.Slot(x)]++
	}
}

// Slots multiplies each of slots by scale, and adds the slot of the same one of values.
// They come in whole blocks.
func Slots(slots []int64, scale int, values []float64, ruler *Ruler) {
	for i, x := range values {
		slots[i] = slots[i]*int64(scale) + int64(ruler.Slot(x))
	}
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

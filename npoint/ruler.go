package npoint

import (
	"math"
	"math/bits"
	"sort"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/purego"
)

const maxRulerCells = 1 << 15

// A ruler gives each value a slot: the number of thresholds that it has reached.
// So bin i is slot i+1, and the first and last slots are out of range.
type ruler struct {
	thresholds []float64
	// table is empty if the thresholds are too crowded for one.
	table purego.Ruler
}

func newRuler(thresholds []float64) ruler {
	r := ruler{thresholds: thresholds}
	zeros := r.search(0)
	if zeros == len(thresholds) {
		return r
	}
	// Cells are as wide as they can be with no two thresholds in one.
	word := func(i int) int64 { return int64(math.Float64bits(thresholds[i])) }
	floor, ceiling := word(zeros)-1, word(len(thresholds)-1)
	shift := 52
	for i := zeros + 1; i < len(thresholds); i++ {
		shift = min(shift, bits.Len64(uint64(word(i)^word(i-1)))-1)
	}
	if shift &^= purego.RulerStep - 1; shift < purego.LeastRulerShift || ceiling>>shift-floor>>shift >= maxRulerCells {
		return r
	}
	r.table = purego.Ruler{Floor: math.Float64frombits(uint64(floor)), Ceiling: r.limit(), Shift: shift, First: int(floor >> shift)}
	slot := zeros
	for cell := floor >> shift; cell <= ceiling>>shift; cell++ {
		next := (cell + 1) << shift
		carry := int64(slot+1)<<shift - next
		if slot < len(thresholds) && word(slot) < next {
			carry += next - word(slot)
			slot++
		}
		r.table.Cells = append(r.table.Cells, carry)
	}
	return r
}

func (r *ruler) bins() int      { return len(r.thresholds) - 1 }
func (r *ruler) limit() float64 { return r.thresholds[r.bins()] }

func (r *ruler) slot(x float64) int {
	if r.table.Cells == nil {
		return r.search(x)
	}
	return r.table.Slot(x)
}

// slots multiplies each of dst by scale, and adds a value's slot. Both have room for a whole block.
func (r *ruler) slots(dst []int64, scale int, values []float64) {
	if r.table.Cells != nil {
		whole := memory.Padded(len(values))
		cpu.Slots(dst[:whole], scale, values[:whole], &r.table)
		return
	}
	for i, x := range values {
		dst[i] = dst[i]*int64(scale) + int64(r.search(x))
	}
}

func (r *ruler) search(x float64) int {
	return sort.Search(len(r.thresholds), func(i int) bool { return x < r.thresholds[i] })
}

package cpu_test

import (
	"maps"
	"math"
	"slices"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/purego"
)

func init() { maps.Copy(comparisons, blockPairComparisons) }

// blockPairComparisons is for the routines of the pair counts.
var blockPairComparisons = map[string]comparison{
	"SortBlocks": inEachMetric(func(x *trial) (results []any) {
		list := func() purego.SlotList {
			return purego.SlotList{Visits: room[int64](x, 10*lanes), Slots: room[int64](x, 10*lanes), Len: x.IntN(3)}
		}
		t := purego.Triage{
			Whole: list(), Narrow: list(), Wide: list(), WholeUnder: x.IntN(2), NarrowUnder: x.IntN(5),
			Thresholds: x.thresholds(x.n % 9), Passed: x.IntN(4), Least: x.squared(), Limit: x.squared() * float64(x.dim),
			Stop: lanes + x.IntN(2*lanes), Lead: x.IntN(3 * lanes),
		}
		pick(x, purego.SortBlocks, cpu.SortBlocks)(&t, x.boxes(lanes, false), x.IntN(3), x.IntN(lanes+1), x.boxes(2*lanes, false), lanes)
		for _, l := range []purego.SlotList{t.Whole, t.Narrow} {
			results = append(results, l.Visits[:l.Len], l.Slots[:l.Len])
		}
		return append(results, t.Wide.Visits[:t.Wide.Len])
	}),
	"CountNarrow": inEachMetric(func(x *trial) []any {
		const slots = 5
		counts, visits := room[int64](x, (slots+purego.Window)*lanes), x.blockVisits()
		lows := fill(x, len(visits), func() int64 { return x.Int64N(slots) })
		pick(x, purego.CountNarrow, cpu.CountNarrow)(counts, visits, lows, x.thresholds(slots-1+purego.Window), x.points(queries*lanes), x.points(nodes*lanes))
		return []any{counts}
	}),
	"WeighNarrow": inEachMetric(func(x *trial) []any {
		const slots = 5
		sums, visits := x.values((slots+purego.Window)*lanes), x.blockVisits()
		lows := fill(x, len(visits), func() int64 { return x.Int64N(slots) })
		h := &purego.Harvest{QueryWeights: x.values(queries * lanes), PointWeights: x.values(nodes * lanes)}
		pick(x, purego.WeighNarrow, cpu.WeighNarrow)(sums, h, visits, lows, x.thresholds(slots-1+purego.Window), x.points(queries*lanes), x.points(nodes*lanes))
		return []any{about{sums, 0, 1e-12}}
	}),
	"Reap": inEachMetric(func(x *trial) []any {
		h, visits := x.harvest(), x.blockVisits()
		n := pick(x, purego.Reap, cpu.Reap)(h, visits, x.points(queries*lanes), x.points(nodes*lanes))
		return []any{h.Rows[:n], h.Weights[:min(n, n*len(h.QueryWeights))]}
	}),
	"ReapSplit": inEachMetric(func(x *trial) []any {
		sight := purego.Sight{Axis: x.IntN(x.dim), Polar: x.IntN(2)}
		if x.metric.Norm = purego.Euclidean; x.metric.Plain() && x.IntN(2) == 0 {
			sight.Axis = purego.Midpoint
		}
		h, visits := x.harvest(), x.blockVisits()
		n := pick(x, purego.ReapSplit, cpu.ReapSplit)(h, &sight, visits, x.points(queries*lanes), x.points(nodes*lanes))
		return []any{h.Rows[:n], h.Columns[:n], h.Weights[:min(n, n*len(h.QueryWeights))]}
	}),
	"Bin": func(x *trial) []any {
		ruler := x.ruler()
		values := fill(x, x.n&-lanes, func() float64 { return 1 + x.Float64()*(ruler.Ceiling-1) })
		counts := room[int64](x, purego.Copies*(len(ruler.Cells)+1))
		pick(x, purego.Bin, cpu.Bin)(counts, values, ruler)
		return []any{counts}
	},
	"Slots": func(x *trial) []any {
		ruler := x.ruler()
		values := fill(x, x.n&-lanes, func() float64 { return 1 + x.value()*(ruler.Ceiling-1) })
		slots := fill(x, len(values), func() int64 { return x.Int64N(9) })
		pick(x, purego.Slots, cpu.Slots)(slots, x.IntN(9), values, ruler)
		return []any{slots}
	},
}

// ruler returns one that starts at 1, with a threshold in every cell.
func (x *trial) ruler() *purego.Ruler {
	const cells = 6
	shift, one := 52-purego.RulerStep*x.IntN((52-purego.LeastRulerShift)/purego.RulerStep+1), math.Float64bits(1)
	first := int64(one >> shift)
	return &purego.Ruler{
		Cells: fill(x, cells, func() int64 { return x.Int64N(1<<shift) - first<<shift }),
		Shift: shift, First: int(first), Floor: 1, Ceiling: math.Float64frombits(one + cells<<shift - 1),
	}
}

const mostBlockVisits = 4

func (x *trial) blockVisits() []int64 { return x.visits()[:x.n%(mostBlockVisits+1)] }

func (x *trial) thresholds(n int) []float64 {
	thresholds := fill(x, n, func() float64 { return x.squared() * float64(2*x.dim) })
	slices.Sort(thresholds)
	return thresholds
}

func (x *trial) harvest() *purego.Harvest {
	const most = mostBlockVisits * lanes * lanes
	h := &purego.Harvest{
		Limit: x.squared() * float64(3*x.dim), Floor: x.squared(),
		Rows: room[float64](x, most), Columns: room[float64](x, most), Weights: room[float64](x, most),
	}
	if x.IntN(2) == 0 {
		h.QueryWeights, h.PointWeights = x.values(queries*lanes), x.values(nodes*lanes)
	}
	return h
}

package purego

// The routines here work on pairs of blocks. Such a visit holds a block of queries in
// its high 32 bits, and a block of points in its low 32.

// Window is the most thresholds that may fall among the distances of a narrow visit.
const Window = 3

// A SlotList lists visits, each with the slot of its least distance. A value's slot is
// the number of thresholds that it has reached.
type SlotList struct {
	Visits, Slots []int64
	Len           int
}

// A Triage sorts pairs of blocks by how many thresholds fall among their distances.
type Triage struct {
	// Whole takes those with fewer than WholeUnder, Narrow the rest with fewer than
	// NarrowUnder, and Wide all others. Wide needs no Slots.
	Whole, Narrow, Wide     SlotList
	WholeUnder, NarrowUnder int
	// Thresholds are those that matter here. All distances have reached Passed others.
	Thresholds []float64
	Passed     int
	// Pairs are dropped unless their distances come between Least and Limit.
	Least, Limit float64
	// So are the blocks of points from Stop on, or from Lead past the query's on.
	Stop, Lead int
}

// SortBlocks adds to t's lists the pairs of the query blocks from first up to end with
// the [Lanes] blocks from group on. Each list needs room for them all.
func SortBlocks(t *Triage, own *Columns, first, end int, boxes *Columns, group int) {
	for query := first; query < end; query++ {
		for block := group; block < min(group+Lanes, t.Stop, query+t.Lead); block++ {
			var near, far float64
			for c := 0; c < boxes.Count; c += 2 {
				least, most := boxes.Metric.Offsets(c/2, boxes.Data[c*boxes.Stride+block], boxes.Data[(c+1)*boxes.Stride+block],
					own.Data[c*own.Stride+query], own.Data[(c+1)*own.Stride+query])
				near, far = boxes.Metric.Add(near, least), boxes.Metric.Add(far, most)
			}
			if near < t.Limit && far >= t.Least {
				t.add(int64(query)<<32|int64(block), near, far)
			}
		}
	}
}

func (t *Triage) add(visit int64, near, far float64) {
	low, high := t.Passed, t.Passed
	for _, threshold := range t.Thresholds {
		low, high = low+oneIf(threshold <= near), high+oneIf(threshold <= far)
	}
	list := &t.Wide
	if high-low < t.WholeUnder {
		list = &t.Whole
	} else if high-low < t.NarrowUnder {
		list = &t.Narrow
	}
	if list.Visits[list.Len] = visit; list != &t.Wide {
		list.Slots[list.Len] = int64(low)
	}
	list.Len++
}

// pointDistances sets d to the squared distances from a visit's queries to one of its
// points. It returns the positions of the first query and of that point.
func pointDistances(d *[Lanes]float64, visit int64, i int, queries, points *Columns) (first, point int) {
	own, block := unpack(visit)
	lanes := Columns{queries.Data, queries.Stride, queries.Count, points.Metric}
	point, first = blockDistances(d, int64(block*Lanes+i)<<32|int64(own), points, &lanes)
	return first, point
}

// eachNarrowPair calls body on the pairs of narrow visits, with their slots.
func eachNarrowPair(visits, slots []int64, thresholds []float64, queries, points *Columns, body func(slot, query, point int)) {
	var d [Lanes]float64
	for v, visit := range visits {
		window := (*[Window]float64)(thresholds[slots[v]:])
		for i := range Lanes {
			first, point := pointDistances(&d, visit, i, queries, points)
			for lane, squared := range d {
				slot := int(slots[v])
				for _, threshold := range window {
					slot += oneIf(threshold <= squared)
				}
				body(slot, first+lane, point)
			}
		}
	}
}

// CountNarrow counts the pairs of narrow visits by slot. counts has a block for each
// slot, with a lane for each query. The thresholds end with [Window] infinities.
func CountNarrow(counts, visits, slots []int64, thresholds []float64, queries, points *Columns) {
	eachNarrowPair(visits, slots, thresholds, queries, points, func(slot, query, _ int) { counts[slot*Lanes+query%Lanes]++ })
}

// WeighNarrow is [CountNarrow] for the products of h's QueryWeights and PointWeights.
// Vector forms round in another order.
func WeighNarrow(sums []float64, h *Harvest, visits, slots []int64, thresholds []float64, queries, points *Columns) {
	eachNarrowPair(visits, slots, thresholds, queries, points, func(slot, query, point int) {
		sums[slot*Lanes+query%Lanes] += h.QueryWeights[query] * h.PointWeights[point]
	})
}

// A Harvest receives the pairs of some visits whose squared distance is under Limit.
type Harvest struct {
	Limit float64
	// Rows gets their squared distances, raised to Floor, or else Rows and Columns get
	// the parts that [Sight.Split] gives.
	Rows, Columns []float64
	Floor         float64
	// Weights gets their weights, unless QueryWeights is empty.
	Weights, QueryWeights, PointWeights []float64
}

func (h *Harvest) weigh(n, query, point int) {
	if len(h.QueryWeights) > 0 {
		h.Weights[n] = h.QueryWeights[query] * h.PointWeights[point]
	}
}

// Reap fills h with squared distances, and returns their number.
func Reap(h *Harvest, visits []int64, queries, points *Columns) (n int) {
	var d [Lanes]float64
	for _, visit := range visits {
		for i := range Lanes {
			first, point := pointDistances(&d, visit, i, queries, points)
			for lane, squared := range d {
				h.Rows[n] = larger(squared, h.Floor)
				h.weigh(n, first+lane, point)
				n += oneIf(squared < h.Limit)
			}
		}
	}
	return n
}

// ReapSplit fills h with the parts of Euclidean separations, and returns their number.
func ReapSplit(h *Harvest, sight *Sight, visits []int64, queries, points *Columns) (n int) {
	for _, visit := range visits {
		own, block := unpack(visit)
		for point := block * Lanes; point < (block+1)*Lanes; point++ {
			for query := own * Lanes; query < (own+1)*Lanes; query++ {
				var squared float64
				h.Rows[n], h.Columns[n], squared = sight.Split(queries, query, points, point)
				h.weigh(n, query, point)
				n += oneIf(squared < h.Limit)
			}
		}
	}
	return n
}

package routines

import "github.com/dualtree/dualtree/gen/vm"

// These are purego's constants.
const (
	window   = 3
	copies   = 4
	midpoint = -1
)

var rulerShifts = []int{52, 50, 48, 46, 44, 42, 40}

func sortBlocks(m *vm.Machine) {
	eachNorm(m, "boxes", func(s space) {
		m.For(m.Int("first"), m.Int("end"), 1, func(query vm.Int) {
			near, far := s.blockBounds(query)
			stop := m.Int("t.Stop").Min(query.Add(m.Int("t.Lead"))).Sub(m.Int("group"))
			// An empty box, which lies past stop, may have any bounds.
			kept := firstLanes(m, stop).And(near.Less(m.Float("t.Limit")))
			kept = kept.And(m.Float("t.Least").LessEq(far))
			low := m.Int("t.Passed").Splat().Spread()
			high := low.Copy()
			eachWord(m, "t.Thresholds", func(at vm.Addr) {
				low.IncWhere(at.Splat().LessEq(near))
				high.IncWhere(at.Splat().LessEq(far))
			})
			crossed := high.SubInt(low)
			visits := query.Shl(32).Add(m.Int("group")).Splat().AddInt(m.Iota())
			add := func(list string, chosen vm.Mask) {
				packer, n := chosen.Packer(), m.Int(list+".Len")
				packer.Store(m.Ptr(list+".Visits").At(n), visits)
				if list != "t.Wide" {
					packer.Store(m.Ptr(list+".Slots").At(n), low)
				}
				m.Return(list+".Len", n.Add(packer.Count()))
			}
			under := func(name string) vm.Mask { return crossed.LessInt(m.Int(name).Splat()) }
			add("t.Whole", kept.And(under("t.WholeUnder")))
			kept = kept.AndNot(under("t.WholeUnder"))
			add("t.Narrow", kept.And(under("t.NarrowUnder")))
			add("t.Wide", kept.AndNot(under("t.NarrowUnder")))
		})
	})
}

// blockBounds bounds the squared distances from a query block to a group of blocks.
func (s space) blockBounds(query vm.Int) (near, far vm.Vec) {
	m := s.m
	own, boxes := loadTable(m, "own").from(query), loadTable(m, "boxes").from(m.Int("group"))
	near, far = m.Const(0).Spread(), m.Const(0).Spread()
	m.For(0, m.Int("boxes.Count").Shr(1), 1, func(axis vm.Int) {
		lo, hi := boxes.block(), boxes.block()
		below, above := own.splat().Sub(hi), lo.Sub(own.splat())
		least, most := below.Max(above).Max(m.Const(0)), below.Min(above).Abs()
		if s.periods != "" {
			least, most = s.wrap(least, most, m.Ptr(s.periods).At(axis).Splat())
		}
		s.takeIn(near, least)
		s.takeIn(far, most)
	})
	return near, far
}

// eachPairSpace is eachMetric, with unrolled axes for the Euclidean norm alone.
func eachPairSpace(m *vm.Machine, body func(s space)) {
	eachNorm(m, "points", func(s space) {
		if s.queries = "queries"; s.norm == euclidean {
			s.eachDim(body)
		} else {
			body(s)
		}
	})
}

// eachPoint runs body on the squared distances from a visit's queries to each of its
// points. Where registers allow, the queries stay in them and the loop is unrolled.
// The caller itself holds some blocks in registers.
func (s space) eachPoint(v visit, held int, body func(point func(vm.Ptr) vm.Addr, squared vm.Vec)) {
	m := s.m
	if s.dim == anyDim || !wide(m) {
		abreast, own := s.abreast(held), loadTable(m, "queries").from(v.query.Shl(3))
		m.For(v.first, v.first.Add(lanes), abreast, func(i vm.Int) {
			sums := s.distances(loadTable(m, "points").from(i), abreast, table{own.data.Copy(), own.stride})
			for k, squared := range sums {
				body(func(p vm.Ptr) vm.Addr { return p.At(i).Plus(k) }, squared)
			}
		})
		return
	}
	own, points := loadTable(m, "queries").from(v.query.Shl(3)), loadTable(m, "points").from(v.first)
	x, periods, columns := make([]vm.Vec, s.dim), make([]vm.Vec, s.dim), make([]vm.Ptr, s.dim)
	for axis := range x {
		x[axis], columns[axis] = own.block(), points.data.Copy()
		points.data.Advance(points.stride)
		if s.periods != "" {
			periods[axis] = m.Ptr(s.periods).At(axis).Splat()
		}
	}
	for i := range lanes {
		offset := func(axis int) vm.Vec {
			e := x[axis].Sub(columns[axis].At(i).Splat())
			if s.periods != "" {
				return nearestImage(e, func() vm.Vec { return periods[axis] })
			}
			return e
		}
		squared := s.term(offset(0))
		for axis := 1; axis < s.dim; axis++ {
			s.takeIn(squared, offset(axis))
		}
		body(func(p vm.Ptr) vm.Addr { return p.At(v.first).Plus(i) }, squared)
	}
}

// eachNarrow runs body for each visit, with its least slot and the thresholds from there.
func eachNarrow(m *vm.Machine, body func(s space, v visit, slot vm.Addr, threshold func(k int) vm.Vec)) {
	eachPairSpace(m, func(s space) {
		slots := m.Ptr("slots")
		eachVisit(m, func(v visit) {
			edges := m.Ptr("thresholds").Add(slots.At(0).Int())
			threshold := func(k int) vm.Vec { return edges.At(k).Splat() }
			if wide(m) {
				var held [window]vm.Vec
				for k := range held {
					held[k] = threshold(k)
				}
				threshold = func(k int) vm.Vec { return held[k] }
			}
			body(s, v, slots.At(0), threshold)
			slots.Advance(1)
		})
	})
}

func countNarrow(m *vm.Machine) {
	eachNarrow(m, func(s space, v visit, slot vm.Addr, threshold func(int) vm.Vec) {
		under := filledRun(m.ConstInt(0), window)
		s.eachPoint(v, window, func(_ func(vm.Ptr) vm.Addr, squared vm.Vec) {
			for k := range window {
				under.Block(k).IncWhere(squared.Less(threshold(k)))
			}
		})
		counts := m.Ptr("counts").Add(slot.Int().Shl(3))
		for k := range window + 1 {
			n := m.ConstInt(lanes)
			if k < window {
				n = under.Block(k)
			}
			if k > 0 {
				n = n.SubInt(under.Block(k - 1))
			}
			counts.At(k * lanes).Store(n.AddInt(counts.At(k * lanes).Load()))
		}
	})
}

// weighNarrow sums each slot by itself, since differences of running totals would cancel.
func weighNarrow(m *vm.Machine) {
	eachNarrow(m, func(s space, v visit, slot vm.Addr, threshold func(int) vm.Vec) {
		own := filledRun(m.Const(0), window+1)
		s.eachPoint(v, window+1, func(point func(vm.Ptr) vm.Addr, squared vm.Vec) {
			rest := point(m.Ptr("h.PointWeights")).Splat().Spread()
			for k := range window {
				taken := rest.Where(squared.Less(threshold(k)))
				own.Block(k).Set(own.Block(k).Add(taken))
				rest = rest.Sub(taken)
			}
			own.Block(window).Set(own.Block(window).Add(rest))
		})
		sums, weights := m.Ptr("sums").Add(slot.Int().Shl(3)), m.Ptr("h.QueryWeights").At(v.query.Shl(3)).Load()
		for k := range window + 1 {
			sums.At(k * lanes).Store(own.Block(k).MulAdd(weights, sums.At(k*lanes).Load()))
		}
	})
}

// eachWeighing emits body without weights and with them.
func eachWeighing(m *vm.Machine, body func(weighted bool)) {
	m.IfElse(m.Len("h.QueryWeights").Equal(0), func() { body(false) }, func() { body(true) })
}

func pairWeights(m *vm.Machine, v visit, point vm.Addr) vm.Vec {
	return point.Splat().Mul(m.Ptr("h.QueryWeights").At(v.query.Shl(3)).Load())
}

func reap(m *vm.Machine) {
	n, limit, floor := m.Number(0), m.Float("h.Limit"), m.Float("h.Floor")
	eachWeighing(m, func(weighted bool) {
		eachPairSpace(m, func(s space) {
			rows := m.Ptr("h.Rows")
			eachVisit(m, func(v visit) {
				s.eachPoint(v, 1, func(point func(vm.Ptr) vm.Addr, squared vm.Vec) {
					packer := squared.Less(limit).Packer()
					packer.Store(rows.At(n), squared.Max(floor))
					if weighted {
						packer.Store(m.Ptr("h.Weights").At(n), pairWeights(m, v, point(m.Ptr("h.PointWeights"))))
					}
					n.Inc(packer.Count())
				})
			})
		})
	})
	m.Return("n", n)
}

func reapSplit(m *vm.Machine) {
	n := m.Number(0)
	harvest := func(split func(own, point table) (across, along, squared vm.Vec)) {
		eachVisit(m, func(v visit) {
			m.For(v.first, v.first.Add(lanes), 1, func(i vm.Int) {
				row, column, squared := split(loadTable(m, "queries").from(v.query.Shl(3)), loadTable(m, "points").from(i))
				m.If(m.Int("sight.Polar").Equal(1), func() {
					row.Set(squared)
					column.Set(ratio(m, column, squared.Sqrt()).Min(m.Const(1)))
				})
				packer := squared.Less(m.Float("h.Limit")).Packer()
				packer.Store(m.Ptr("h.Rows").At(n), row)
				packer.Store(m.Ptr("h.Columns").At(n), column)
				m.If(m.Len("h.QueryWeights").Greater(0), func() {
					packer.Store(m.Ptr("h.Weights").At(n), pairWeights(m, v, m.Ptr("h.PointWeights").At(i)))
				})
				n.Inc(packer.Count())
			})
		})
	}
	m.IfElse(m.Int("sight.Axis").Equal(midpoint), func() {
		harvest(func(own, point table) (across, along, squared vm.Vec) { return splitAtMidpoint(m, own, point) })
	}, func() {
		harvest(func(own, point table) (across, along, squared vm.Vec) { return splitAlongAxis(m, own, point) })
	})
	m.Return("n", n)
}

func ratio(m *vm.Machine, x, y vm.Vec) vm.Vec { return x.Div(y).Where(m.Const(0).Less(y)) }

func splitAlongAxis(m *vm.Machine, own, point table) (across, along, squared vm.Vec) {
	across, along, squared = m.Const(0).Spread(), m.Const(0).Spread(), m.Const(0).Spread()
	m.For(0, m.Int("queries.Count"), 1, func(axis vm.Int) {
		offset := own.block().Sub(point.splat()).Abs()
		m.If(m.Len("points.Metric.Periods").Greater(0), func() {
			offset.Set(nearestImage(offset, m.Ptr("points.Metric.Periods").At(axis).Splat))
		})
		term := square(offset)
		squared.Set(squared.Add(term))
		m.IfElse(axis.Equal(m.Int("sight.Axis")), func() { along.Set(offset) }, func() { across.Set(across.Add(term)) })
	})
	return across, along, squared
}

func splitAtMidpoint(m *vm.Machine, own, point table) (across, along, squared vm.Vec) {
	squared = m.Const(0).Spread()
	dot, norm := squared.Copy(), squared.Copy()
	m.For(0, m.Int("queries.Count"), 1, func(vm.Int) {
		x, y := own.block(), point.splat()
		offset, sum := x.Sub(y), x.Add(y)
		squared.Set(squared.Add(square(offset)))
		dot.Set(dot.Add(offset.Mul(sum)))
		norm.Set(norm.Add(square(sum)))
	})
	along = ratio(m, dot.Abs(), norm.Sqrt())
	return squared.Sub(square(along)).Max(m.Const(0)), along, squared
}

func bin(m *vm.Machine) {
	cells, slots := rulerCells(m), m.Len("counts").Shr(2)
	counts := [copies]vm.Ptr{m.Ptr("counts")}
	for c := 1; c < copies; c++ {
		counts[c] = counts[c-1].Add(slots)
	}
	choose(m, m.Int("ruler.Shift"), rulerShifts, func(shift int) {
		values := m.Ptr("values")
		m.For(m.Len("values"), 0, -lanes, func(vm.Int) {
			for i := range lanes {
				count := counts[i%copies].At(slotOf(values.At(i).Int(), cells, shift))
				count.SetInt(count.Int().Add(1))
			}
			values.Advance(lanes)
		})
	})
}

func rulerCells(m *vm.Machine) vm.Ptr {
	return m.Ptr("ruler.Cells").Add(m.Number(0).Sub(m.Int("ruler.First")))
}

func slotOf(word vm.Int, cells vm.Ptr, shift int) vm.Int {
	return word.Add(cells.At(word.Shr(shift)).Int()).Shr(shift)
}

func findSlots(m *vm.Machine) {
	cells, scale := rulerCells(m), m.Int("scale")
	floor, ceiling := m.Float("ruler.Floor").First(), m.Float("ruler.Ceiling").First()
	choose(m, m.Int("ruler.Shift"), rulerShifts, func(shift int) {
		values, slots := m.Ptr("values"), m.Ptr("slots")
		m.For(m.Len("values"), 0, -lanes, func(vm.Int) {
			for i := range lanes {
				slot := slotOf(values.At(i).Int().Max(floor).Min(ceiling), cells, shift)
				slots.At(i).SetInt(slots.At(i).Int().Mul(scale).Add(slot))
			}
			values.Advance(lanes)
			slots.Advance(lanes)
		})
	})
}

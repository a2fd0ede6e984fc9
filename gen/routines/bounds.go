package routines

import "github.com/dualtree/dualtree/gen/vm"

func gaps(m *vm.Machine) {
	eachSpace(m, "queries", func(s space) {
		query, boxes := loadTable(m, "queries").from(m.Int("query")), loadTable(m, "boxes").from(m.Int("first"))
		near := s.near(query, boxes)
		m.Ptr("near").At(0).Store(near)
	})
}

// appendChildren adds the chosen descendants of a visit to the list in a slice parameter.
func appendChildren(m *vm.Machine, slice string, n vm.Int, children vm.Vec, chosen vm.Mask) {
	packer := chosen.Packer()
	packer.Store(m.Ptr(slice).At(n), children)
	n.Inc(packer.Count())
}

func descend(m *vm.Machine) {
	n := m.Number(0)
	eachSpace(m, "probes.Points", func(s space) {
		queries, boxes := loadTable(m, "probes.Points"), loadTable(m, "boxes").from(m.Int("base"))
		bounds := m.Ptr("probes.Bound")
		eachVisit(m, func(v visit) {
			children, bound := v.children(m), bounds.At(v.query).Splat()
			near := s.near(queries.from(v.query), boxes.from(v.first))
			appendChildren(m, "dst", n, children, near.Less(bound))
		})
	})
	m.Return("n", n)
}

func enclose(m *vm.Machine) {
	n, enclosed := m.Number(0), m.Number(0)
	eachSpace(m, "probes.Points", func(s space) {
		queries, boxes := loadTable(m, "probes.Points"), loadTable(m, "boxes").from(m.Int("base"))
		eachVisit(m, func(v visit) {
			children, bound := v.children(m), m.Ptr("probes.Bound").At(v.query).Splat()
			near, far := s.nearAndFar(queries.from(v.query), boxes.from(v.first))
			whole := far.Less(bound)
			appendChildren(m, "dst", n, children, near.Less(bound).AndNot(whole))
			appendChildren(m, "inside", enclosed, children, whole)
		})
	})
	m.Return("n", n)
	m.Return("enclosed", enclosed)
}

func bounds(m *vm.Machine) {
	m.For(0, m.Len("nodes"), lanes, func(i vm.Int) {
		boxes, own := loadTable(m, "boxes"), loadTable(m, "others").from(m.Int("own"))
		gather := func() vm.Vec {
			v := boxes.data.Gather(m.Ptr("nodes").At(i).Load())
			boxes.data.Advance(boxes.stride)
			return v
		}
		near, far, size := m.Const(0).Spread(), m.Const(0).Spread(), m.Const(0).Spread()
		m.For(0, m.Int("boxes.Count"), 2, func(vm.Int) {
			lo, hi := gather(), gather()
			size.Set(size.Add(square(hi.Sub(lo))))
			below, above := own.splat().Sub(hi), lo.Sub(own.splat())
			far.Set(far.Add(square(below.Min(above))))
			near.Set(near.Add(square(below.Max(above).Max(m.Const(0)))))
		})
		m.Ptr("dst.Near").At(i).Store(near)
		m.Ptr("dst.Far").At(i).Store(far)
		m.Ptr("dst.Size").At(i).Store(size)
	})
}

func closest(m *vm.Machine) {
	eachSpace(m, "queries", func(s space) {
		queries, boxes := loadTable(m, "queries"), loadTable(m, "boxes").from(m.Int("base"))
		eachVisit(m, func(v visit) {
			// Each distance carries its lane in its low bits. On infinity those would make a NaN.
			near := s.near(queries.from(v.query), boxes.from(v.first)).Min(m.Const(1e308))
			tagged := near.And(m.ConstInt(-lanes)).Or(m.Iota())
			v.at.SetInt(v.query.Shl(32).Add(v.first).Add(tagged.Least().First().And(lanes - 1)))
		})
	})
}

package routines

import "github.com/dualtree/dualtree/gen/vm"

func distances(m *vm.Machine) {
	eachSpace(m, "queries", func(s space) {
		tile, queries, points := m.Ptr("tile"), loadTable(m, "queries"), loadTable(m, "points")
		eachVisit(m, func(v visit) {
			tile.At(0).Store(s.distance(queries.from(v.query), points.from(v.first)))
			tile.Advance(lanes)
		})
	})
}

// eachHit runs body for each visit, on its block and the lanes of it that are hits.
func eachHit(m *vm.Machine, body func(query vm.Int, squared, rows vm.Vec, hit vm.Mask)) {
	eachSpace(m, "probes.Points", func(s space) {
		queries, points, bounds := loadTable(m, "probes.Points"), loadTable(m, "points"), m.Ptr("probes.Bound")
		eachVisit(m, func(v visit) {
			rows, bound := m.Ptr("rows").At(v.first).Load(), bounds.At(v.query).Splat()
			present := m.ConstInt(-1).LessInt(rows)
			squared := s.distance(queries.from(v.query), points.from(v.first))
			body(v.query, squared, rows, present.And(squared.Less(bound)))
		})
	})
}

func collect(m *vm.Machine) {
	n, hitSquared, hitRows := m.Int("n"), m.Ptr("hits.Squared"), m.Ptr("hits.Rows")
	eachHit(m, func(query vm.Int, squared, rows vm.Vec, hit vm.Mask) {
		packer := hit.Packer()
		packer.Store(hitSquared.At(n), squared)
		packer.Store(hitRows.At(n), rows)
		n.Inc(packer.Count())
		m.Ptr("ends").At(query).SetInt(n)
	})
	m.Return("end", n)
}

func tally(m *vm.Machine) {
	counts := m.Ptr("counts")
	eachHit(m, func(query vm.Int, _, _ vm.Vec, hit vm.Mask) {
		counts.At(query).SetInt(counts.At(query).Int().Add(hit.Bits().OnesCount()))
	})
}

// sumByQuery adds up term over each query's run of visits, into the slice sums.
func sumByQuery(m *vm.Machine, term func(v visit) vm.Vec) {
	m.If(m.Len("visits").Greater(0), func() {
		current, sum := m.Ptr("visits").At(0).Int().Shr(32), m.Const(0).Spread()
		flush := func() {
			at := m.Ptr("sums").At(current)
			at.StoreFirst(sum.Sum().Add(at.Splat()))
		}
		eachVisit(m, func(v visit) {
			m.If(v.query.NotEqual(current), func() {
				flush()
				current.Set(v.query)
				sum.Set(m.Const(0).Spread())
			})
			sum.Set(sum.Add(term(v)))
		})
		flush()
	})
}

func weigh(m *vm.Machine) {
	tile, weights := m.Ptr("tile"), m.Ptr("weights")
	sumByQuery(m, func(v visit) vm.Vec {
		term := tile.At(0).Load().Mul(weights.At(v.first).Load())
		tile.Advance(lanes)
		return term
	})
}

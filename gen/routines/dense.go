package routines

import "github.com/dualtree/dualtree/gen/vm"

func gaussDense(m *vm.Machine) {
	eachPower(m, func(power func(vm.Vec) vm.Vec) {
		scale := m.Float("scale")
		dense(m, func(squared vm.Vec) vm.Vec { return power(squared.Mul(scale)) })
	})
}

// dense sums a kernel with queries in the lanes, against one point at a time.
func dense(m *vm.Machine, kernel func(squared vm.Vec) vm.Vec) {
	eachSpace(m, "queries", func(s space) {
		sizes := []int{lanes}
		if wide(m) {
			sizes = []int{4 * lanes, lanes}
		}
		eachTile(m, func() vm.Int { return m.Len("sums") }, sizes, func(first vm.Int, size int) {
			distances, weights := s.fromQueries(first, size/lanes), m.Ptr("weights")
			m.For(0, m.Len("spans"), 2, func(i vm.Int) {
				span, sum := m.Ptr("spans").At(i), filledRun(m.Const(0), size/lanes)
				m.For(span.Int(), span.Plus(1).Int(), 1, func(point vm.Int) {
					sum.Set(kernel(distances(point)).MulAdd(weights.At(point).Splat(), sum))
				})
				sums := m.Ptr("sums")
				sums.At(first).Store(sum.Add(joinRun(sums, first, size/lanes)))
			})
		})
	})
}

// fromQueries returns the squared distances from some blocks of queries to one
// of the parameter points.
func (s space) fromQueries(first vm.Int, blocks int) func(point vm.Int) vm.Vec {
	m := s.m
	queries, points := loadTable(m, s.queries).from(first), loadTable(m, "points")
	return func(point vm.Int) vm.Vec {
		own, other := table{queries.data.Copy(), queries.stride}, points.from(point)
		offset := func() vm.Vec {
			return own.next(func(at vm.Addr) vm.Vec { return joinAt(at, blocks) }).Sub(other.splat())
		}
		sum := square(offset())
		s.otherAxes(func() {
			e := offset()
			sum.Set(e.MulAdd(e, sum))
		})
		return sum
	}
}

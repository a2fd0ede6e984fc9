package routines

import "github.com/dualtree/dualtree/gen/vm"

func step(m *vm.Machine) {
	edge := m.Float("edge")
	transform(m, func(x vm.Vec) vm.Vec { return m.Const(1).Spread().Where(x.Less(edge)) })
}

func horner(m *vm.Machine) {
	choose(m, m.Len("poly"), []int{3, 11}, func(terms int) {
		poly := m.Ptr("poly")
		transform(m, func(x vm.Vec) vm.Vec {
			p := poly.At(terms - 1).Splat()
			for i := terms - 2; i >= 0; i-- {
				p = p.MulAdd(x, poly.At(i).Splat())
			}
			return p
		})
	})
}

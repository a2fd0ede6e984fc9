package routines

import "github.com/dualtree/dualtree/gen/vm"

func cut(m *vm.Machine) {
	marks, starts, weights, limit := m.Ptr("marks"), m.Ptr("starts"), m.Ptr("weights"), m.Float("limit")
	eachWord(m, "blocks", func(at vm.Addr) {
		block, sum := m.Ptr("table").Add(at.Int().Mul(lanes)), m.Const(0).Spread()
		m.For(0, m.Len("starts"), 1, func(j vm.Int) {
			sum.Set(sum.Add(block.At(starts.At(j).Int()).Load().Mul(weights.At(j).Splat())))
		})
		marks.At(0).SetInt(sum.LessEq(limit).Bits())
		marks.Advance(1)
	})
}

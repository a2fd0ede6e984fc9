package vm

import (
	"slices"

	"github.com/dualtree/dualtree/gen/ir"
)

// A Cond is a condition for If, IfElse or While.
type Cond struct {
	holds, fails ir.Op
	args         []ir.Operand
}

func (m *Machine) newLabel() ir.Label {
	m.labels++
	return m.labels
}

func (m *Machine) jump(op ir.Op, c Cond, to ir.Label) {
	m.do(op, append(slices.Clone(c.args), to)...)
}

// If runs then if c holds.
func (m *Machine) If(c Cond, then func()) {
	end := m.newLabel()
	m.jump(c.fails, c, end)
	then()
	m.f.Do(ir.Mark, end)
}

// IfElse runs then if c holds, and otherwise if not.
func (m *Machine) IfElse(c Cond, then, otherwise func()) {
	end := m.newLabel()
	m.If(c, func() {
		then()
		m.f.Do(ir.Goto, end)
	})
	otherwise()
	m.f.Do(ir.Mark, end)
}

// For is Go's "for i := from; i < to; i += step", with i > to for a negative step.
func (m *Machine) For(from, to any, step int, body func(i Int)) {
	i := m.newInt(from)
	more := i.Less
	if step < 0 {
		more = i.Greater
	}
	loop := func() {
		head := m.loop(func() { body(i) })
		i.Inc(step)
		c := more(to)
		m.jump(c.holds, c, head)
	}
	first, fixedFirst := from.(int)
	limit, fixedLimit := to.(int)
	if fixedFirst && fixedLimit && (limit-first)*step > 0 {
		loop()
	} else {
		m.If(more(to), loop)
	}
}

// While runs body as long as cond holds. The body may use values that cond made.
func (m *Machine) While(cond func() Cond, body func()) {
	bottom := m.newLabel()
	m.f.Do(ir.Goto, bottom)
	start := len(m.f.Code)
	m.f.Do(ir.Mark, bottom)
	c := cond()
	test := slices.Clone(m.f.Code[start:])
	m.f.Code = m.f.Code[:start]
	head := m.loop(body)
	m.f.Code = append(m.f.Code, test...)
	m.jump(c.holds, c, head)
}

// loop emits body under a new label, aligned if body holds no loop itself.
func (m *Machine) loop(body func()) ir.Label {
	m.loops++
	head, start, loops := m.newLabel(), len(m.f.Code), m.loops
	m.f.Do(ir.Mark, head)
	body()
	if m.loops == loops {
		m.f.Code = slices.Insert(m.f.Code, start, ir.Inst{Name: ir.Align})
	}
	return head
}

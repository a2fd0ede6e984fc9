package neighbor

import (
	"sync"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/tree"
)

// A mirror bounds Euclidean distances from above by the parallelogram law. With q
// and r measured from a centre,
//
//	|q-r|² = 2|q|² + 2|r|² - |q+r|²
//
// so the farthest point on a sphere is the one nearest q's mirror image. Boxes alone
// prune badly there, as their corners stand out further than the surface falls away.
type mirror struct {
	queries, references *flat.Tree
	centre              []float64
	// The greatest squared distance from the centre, for each node.
	queryReach, referenceReach []float64
	reaches                    []float64 // holds both
}

var mirrors = sync.Pool{New: func() any { return new(mirror) }}

// newMirror returns nil for a space in which the law does not hold.
func newMirror(join tree.Join) *mirror {
	queries, references := join.Queries(), join.References()
	space := queries.Space()
	if !space.Squares() || space.Wraps() {
		return nil
	}
	m := mirrors.Get().(*mirror)
	m.queries, m.references = queries.Storage(), references.Storage()
	m.centre = memory.Resize(m.centre, queries.Axes())
	for axis := range m.centre {
		lo, hi := queries.Box(queries.Root(), axis)
		otherLo, otherHi := references.Box(references.Root(), axis)
		m.centre[axis] = (min(lo, otherLo) + max(hi, otherHi)) / 2
	}
	if space.Radius() > 0 {
		clear(m.centre)
	}
	m.reaches = memory.Resize(m.reaches, queries.Nodes()+references.Nodes())
	m.queryReach = m.measure(m.reaches[:queries.Nodes()], m.queries)
	if m.referenceReach = m.queryReach; references != queries {
		m.referenceReach = m.measure(m.reaches[queries.Nodes():], m.references)
	}
	return m
}

func (m *mirror) release() {
	if m != nil {
		m.queries, m.references = nil, nil
		mirrors.Put(m)
	}
}

func (m *mirror) measure(reach []float64, t *flat.Tree) []float64 {
	clear(reach)
	for block := range memory.Blocks(t.Len) {
		var squared [flat.Lanes]float64
		for axis, c := range m.centre {
			for i, x := range (*[flat.Lanes]float64)(t.Points.Data[axis*t.Points.Stride+block*flat.Lanes:]) {
				squared[i] += (x - c) * (x - c)
			}
		}
		reach[block] = max(max(max(squared[0], squared[1]), max(squared[2], squared[3])), max(max(squared[4], squared[5]), max(squared[6], squared[7])))
	}
	for height := range t.Top {
		for i, squared := range reach[t.Base[height]:t.Base[height+1]] {
			parent := &reach[t.Base[height+1]+i/2]
			*parent = max(*parent, squared)
		}
	}
	return reach
}

// far bounds the computed squared distances between the points of two nodes.
func (m *mirror) far(q, r tree.Node) float64 {
	// These exceed what rounding and underflow can do over the most axes that a tree has.
	const rounding, underflow = 1e-11, 1e-305
	near := 0.0
	for axis, c := range m.centre {
		lo, hi := m.queries.Box(int(q), axis)
		otherLo, otherHi := m.references.Box(int(r), axis)
		gap := max(0, (lo-c)+(otherLo-c), (c-hi)+(c-otherHi))
		near += gap * gap
	}
	return 2*(1+rounding)*(m.queryReach[q]+m.referenceReach[r]) - near + underflow
}

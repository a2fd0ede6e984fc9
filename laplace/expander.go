package laplace

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/laplace/harmonic"
)

// A ballTree gives each node the least ball about its box's centre that holds its points.
type ballTree struct {
	*flat.Tree
	radii []atomic.Uint64 // the bits of each radius plus one, once a worker has needed it
}

// balls is shared by the workers of one sum.
type balls struct {
	once                sync.Once
	queries, references ballTree
}

func (t *ballTree) ball(node int) (centre [3]float64, radius float64) {
	for axis := range centre {
		lo, hi := t.Box(node, axis)
		centre[axis] = (lo + hi) / 2
	}
	bits := t.radii[node].Load()
	if bits == 0 {
		points, farthest := t.points(node), 0.0
		for i := range points[0] {
			if squared := squaredDistance(centre, [3]float64{points[0][i], points[1][i], points[2][i]}); squared > farthest {
				farthest = squared
			}
		}
		bits = math.Float64bits(math.Sqrt(farthest)) + 1
		t.radii[node].Store(bits)
	}
	return centre, math.Float64frombits(bits - 1)
}

func squaredDistance(a, b [3]float64) float64 {
	x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	return x*x + y*y + z*z
}

func (t *ballTree) points(node int) harmonic.Points {
	start, end := t.Span(t.Place(node))
	return harmonic.Points{t.Column(0)[start:end], t.Column(1)[start:end], t.Column(2)[start:end]}
}

// scale is a ball's radius, or for a point a length far under any distance from it.
func scale(centre [3]float64, radius float64) float64 {
	if radius > 0 {
		return radius
	}
	return max(0x1p-60*min(math.Abs(centre[0]), math.Abs(centre[1]), math.Abs(centre[2])), 1e-170)
}

func (t *ballTree) view(x series.Expansion) harmonic.Expansion {
	centre, radius := t.ball(x.Node)
	return harmonic.Expansion{Centre: centre, Scale: scale(centre, radius), Order: int(x.Order[0]), Coefficients: x.Coefficients}
}

// An expander is the 1/r kernel's series: package harmonic, about the centres of boxes.
type expander struct {
	model
	gradient            bool
	queries, references *ballTree

	operators    harmonic.Operators
	sources      []harmonic.Expansion
	translations []harmonic.Translation
}

func newExpander(m model, gradient bool, queries, references *flat.Tree) series.Series {
	b := m.balls
	b.once.Do(func() {
		b.references = ballTree{references, make([]atomic.Uint64, references.Nodes())}
		if b.queries = b.references; queries != references {
			b.queries = ballTree{queries, make([]atomic.Uint64, queries.Nodes())}
		}
	})
	return &expander{model: m, gradient: gradient, queries: &b.queries, references: &b.references}
}

func (e *expander) Size(o series.Order) int { return harmonic.Size(int(o[0])) }

func (e *expander) PointsToFar(far series.Expansion, weights []float64) {
	v := e.references.view(far)
	series.Must(e.operators.PointsToFar(&v, e.references.points(far.Node), weights))
}

func (e *expander) FarToFar(parent, child series.Expansion) {
	dst, src := e.references.view(parent), e.references.view(child)
	series.Must(e.operators.FarToFar(&dst, &src))
}

func (e *expander) FarToLocal(local series.Expansion, translations []series.Translation) {
	if n := len(translations); n > len(e.sources) {
		e.sources, e.translations = make([]harmonic.Expansion, 2*n), make([]harmonic.Translation, 2*n)
	}
	for i, t := range translations {
		e.sources[i] = e.references.view(t.From)
		e.translations[i] = harmonic.Translation{From: &e.sources[i], Order: int(t.Far[0])}
	}
	v := e.queries.view(local)
	series.Must(e.operators.FarToLocal(&v, e.translations[:len(translations)]...))
}

func (e *expander) PointsToLocal(local series.Expansion, o series.Order, references int, weights []float64) {
	v := e.queries.view(local)
	series.Must(e.operators.PointsToLocal(&v, int(o[0]), e.references.points(references), weights))
}

func (e *expander) LocalToLocal(child, parent series.Expansion) {
	dst, src := e.queries.view(child), e.queries.view(parent)
	series.Must(e.operators.LocalToLocal(&dst, &src))
}

func (e *expander) FarToPoints(values [][]float64, queries int, far series.Expansion, o series.Order) {
	v := e.references.view(far)
	series.Must(e.operators.EvalFar(values, &v, int(o[0]), e.queries.points(queries)))
}

func (e *expander) LocalToPoints(values [][]float64, local series.Expansion) {
	v := e.queries.view(local)
	series.Must(e.operators.EvalLocal(values, &v, e.queries.points(local.Node)))
}

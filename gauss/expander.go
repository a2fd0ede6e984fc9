package gauss

import (
	"math"

	"github.com/dualtree/dualtree/hermite"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/series"
)

// An expander is the Gaussian's series: package hermite, about the centres of boxes.
type expander struct {
	queries, references *flat.Tree
	dim                 int
	scale               float64 // from coordinates to units of √2 h
	pairCost            float64

	transform    *hermite.Transform
	points       hermite.Points
	sources      []hermite.Expansion
	translations []hermite.Translation
}

func newExpander(h float64, expTerms int, queries, references *flat.Tree) series.Series {
	dim := references.Points.Count
	if dim > hermite.MaxDim || float64(queries.Len)*float64(references.Len) < leastPairs {
		return nil
	}
	transform, err := hermite.New(dim, h)
	must(err)
	return &expander{
		queries: queries, references: references, dim: dim, scale: 1 / (math.Sqrt2 * h),
		pairCost: pairCost(dim, expTerms), transform: transform,
	}
}

// must is for errors that only a fault in this package could cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func centre(lo, hi float64) float64 { return (lo + hi) / 2 }

func (e *expander) view(t *flat.Tree, x series.Expansion) hermite.Expansion {
	v := hermite.Expansion{Order: hermite.Order(x.Order), Coefficients: x.Coefficients}
	for axis := range e.dim {
		v.Centre[axis] = centre(t.Box(x.Node, axis))
	}
	return v
}

func (e *expander) pointsOf(t *flat.Tree, node int) hermite.Points {
	start, end := t.Span(t.Place(node))
	e.points = e.points[:0]
	for axis := range e.dim {
		e.points = append(e.points, t.Column(axis)[start:end])
	}
	return e.points
}

func (e *expander) Size(o series.Order) int { return hermite.Order(o).Size() }

func (e *expander) PointsToFar(far series.Expansion, weights []float64) {
	v := e.view(e.references, far)
	must(e.transform.PointsToFar(&v, e.pointsOf(e.references, far.Node), weights))
}

func (e *expander) FarToFar(parent, child series.Expansion) {
	dst, src := e.view(e.references, parent), e.view(e.references, child)
	must(e.transform.FarToFar(&dst, &src))
}

func (e *expander) FarToLocal(local series.Expansion, translations []series.Translation) {
	if n := len(translations); n > len(e.sources) {
		e.sources, e.translations = make([]hermite.Expansion, 2*n), make([]hermite.Translation, 2*n)
	}
	for i, t := range translations {
		e.sources[i] = e.view(e.references, t.From)
		e.translations[i] = hermite.Translation{From: &e.sources[i], Far: hermite.Order(t.Far), Local: hermite.Order(t.Local)}
	}
	v := e.view(e.queries, local)
	must(e.transform.FarToLocal(&v, e.translations[:len(translations)]...))
}

func (e *expander) PointsToLocal(local series.Expansion, o series.Order, references int, weights []float64) {
	v := e.view(e.queries, local)
	must(e.transform.PointsToLocal(&v, hermite.Order(o), e.pointsOf(e.references, references), weights))
}

func (e *expander) LocalToLocal(child, parent series.Expansion) {
	dst, src := e.view(e.queries, child), e.view(e.queries, parent)
	must(e.transform.LocalToLocal(&dst, &src))
}

func (e *expander) FarToPoints(values []float64, queries int, far series.Expansion, o series.Order) {
	v := e.view(e.references, far)
	must(e.transform.EvalFar(values, &v, hermite.Order(o), e.pointsOf(e.queries, queries)))
}

func (e *expander) LocalToPoints(values []float64, local series.Expansion) {
	v := e.view(e.queries, local)
	must(e.transform.EvalLocal(values, &v, e.pointsOf(e.queries, local.Node)))
}

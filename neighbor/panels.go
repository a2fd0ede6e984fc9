package neighbor

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const (
	panelWidth  = purego.PanelBlocks * flat.Lanes // in twins
	panelPoints = 2 * panelWidth
)

// panels holds the references in float32, centred and scaled to within ±1, for a
// search that compares every pair by |q|² + |r|² - 2 q·r.
//
// A panel's first row is |r|² (1/2 - slop), and its others are the coordinates. A
// query is 1 and its negated coordinates. Rounding moves their product by at most
// slop (|q|² + |r|²), so it bounds the squared distance from both sides.
type panels struct {
	twins  []purego.Twin
	norms  []float64 // |r|², by position
	centre []float64
	scale  float64
	slop   float64
}

// underflow covers whatever float32 loses near zero, and float64 in the exact distances.
const underflow = 1e-18

// prunesPoorly reports whether comparing every pair would be quicker than the
// tree, judging by the tree's work for a few of the queries.
func (job neighborJob) prunesPoorly() bool {
	const samples = 8
	queries, t := job.join.Queries(), job.searched
	if t.Axes() < 6 || queries.Len() < 8*samples || t.Len() < 16*job.k || job.k == 0 || job.limits.eps > 0 || !t.Storage().Points.Metric.Plain() {
		return false
	}
	s := seekers.Get().(*seeker)
	defer s.release()
	var work traverse.Stats
	for i := range samples {
		s.point, s.limits, s.found.n = s.point[:0], job.limits, 0
		for axis := range t.Axes() {
			s.point = append(s.point, queries.Coordinate(queries.Len()/samples*i+queries.Len()/samples/2, axis))
		}
		s.seek(&s.found, t, job.k, &work)
	}
	// In cycles with AVX-512. Other instruction sets lose about as much on both sides.
	axes, n, k := float64(t.Axes()), float64(t.Len()), float64(job.k)
	byTree := float64(work.Pairs+2*work.Scores) / samples * (0.5 + 0.3*axes)
	return byTree > n*(axes+4)/28+n*axes*3/float64(queries.Len())+k*(60*math.Log(n/k)+4*axes)
}

func newPanels(ctx context.Context, queries, references *tree.Tree, workers int) (*panels, error) {
	t, axes := references.Storage(), references.Axes()
	p := &panels{centre: make([]float64, axes), slop: float64(axes+8) * 0x1p-24 * 1.01}
	reach := 0x1p-500
	for axis := range axes {
		// The mean, unlike the box's centre, stays near most points whatever the outliers.
		column, step := t.Column(axis), t.Len/64+1
		for i := 0; i < t.Len; i += step {
			p.centre[axis] += column[i] / float64((t.Len+step-1)/step)
		}
		for _, set := range [...]*tree.Tree{queries, references} {
			lo, hi := set.Box(set.Root(), axis)
			reach = max(reach, hi-p.centre[axis], p.centre[axis]-lo)
		}
	}
	_, exponent := math.Frexp(reach)
	p.scale = math.Ldexp(1, -exponent)

	count := (t.Len + panelPoints - 1) / panelPoints
	p.twins, p.norms = memory.Resize(p.twins, count*(axes+1)*panelWidth), memory.Resize(p.norms, count*panelPoints)
	return p, parallel.For(ctx, workers, count, 1+1024/axes, func(first, last int) {
		for i := first; i < last; i++ {
			p.pack(t, i)
		}
	})
}

func (p *panels) panel(i int) []purego.Twin {
	size := (len(p.centre) + 1) * panelWidth
	return p.twins[i*size:][:size]
}

// pack fills a panel. Its i-th point is half i%2 of twin i/2.
func (p *panels) pack(t *flat.Tree, index int) {
	start, panel := index*panelPoints, p.panel(index)
	n, norms := min(panelPoints, t.Len-start), p.norms[start:][:panelPoints]
	for axis, centre := range p.centre {
		row := panel[(axis+1)*panelWidth:]
		for i, x := range t.Column(axis)[start:][:n] {
			x = (x - centre) * p.scale
			row[i/2][i%2], norms[i] = float32(x), norms[i]+x*x
		}
	}
	for i, norm := range norms {
		if panel[i/2][i%2] = float32(norm * (0.5 - p.slop)); i >= n {
			panel[i/2][i%2] = math.MaxFloat32 / 2 // over every limit
		}
	}
}

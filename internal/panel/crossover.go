package panel

import (
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// LeastPoints is the fewest references that can be worth panels.
const LeastPoints = 4 * panelPoints

// Step is the cycles that the tree takes to measure one pair.
func Step(axes int) float64 { return 0.5 + 0.3*float64(axes) }

// Pay reports whether comparing every pair would be quicker than the tree.
// ask searches the tree for a few of the queries, and returns the cycles that each
// would cost with panels, besides comparing. Cycles are those of AVX-512; other
// instruction sets lose about as much on both sides.
func Pay(queries, references *tree.Tree, ask func(position int, work *traverse.Stats) (extra float64)) bool {
	const cached = 1 << 18 // coordinates
	if queries.Len() < 16 || references.Len() < LeastPoints {
		return false
	}
	axes, n := float64(references.Axes()), float64(references.Len())
	step := Step(references.Axes())
	if n*axes > cached && queries.Len() < references.Len()/16 { // too sparse to share what they load
		step *= 2.5
	}
	samples := min(max(queries.Len()/128, 4), 32, queries.Len()/8)
	pair := (axes+4)/28 + axes*3/float64(queries.Len())
	if !references.Storage().Points.Metric.Plain() {
		pair = (axes + 1) / 6
	}
	saved, stride := -float64(samples)*n*pair, queries.Len()/samples
	for i := 0; i < samples && saved <= 0; i++ {
		var work traverse.Stats
		saved -= ask(i*stride+stride/2, &work)
		saved += float64(work.Pairs+2*work.Scores) * step
	}
	return saved > 0
}

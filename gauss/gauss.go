// Package gauss sums the Gaussian kernel with a guaranteed relative error, by a
// dual-tree fast Gauss transform. Each pair of nodes is settled in the cheapest
// way that fits its share of the error: from its bounds, by one of package
// hermite's series, or point by point. Series serve up to 8 dimensions.
//
// In 2-D and 3-D, many sums are quicker by way of a regular grid, with the same guarantee.
package gauss

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/lattice"
	"github.com/dualtree/dualtree/internal/power"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// Kernel returns the Gaussian exp(-u²/2), where u is distance/h.
func Kernel(h float64) kernel.Kernel { return gaussian{h} }

// Sum is [kernel.Sum] for [Kernel](h).
func Sum(ctx context.Context, join tree.Join, h, eps float64, opts *kernel.Options) ([]float64, error) {
	return kernel.Sum(ctx, join, Kernel(h), eps, opts)
}

type gaussian struct{ h float64 }

func (g gaussian) Eval(squared []float64) { series.InBlocks(squared, g.blocks(power.Within(0))) }

func (g gaussian) blocks(p power.Polynomial) func([]float64) {
	scale := g.scale()
	return func(squared []float64) { cpu.Exp2(squared, scale, p.Terms) }
}

func (g gaussian) Profile(tolerance float64) (series.Profile, error) {
	p, scale := power.Within(tolerance), g.scale()
	return series.Profile{
		Exact: g.blocks(power.Within(0)), Direct: g.blocks(p), Inexact: p.Relative, Convex: true,
		Fused: func(sums []float64, visits []int64, queries, points *purego.Columns, weights []float64) {
			cpu.Gauss(sums, visits, queries, points, weights, scale, p.Terms)
		},
		Tiled: func(sums []float64, blocks []int64, queries, points *purego.Columns, weights []float64) {
			cpu.GaussTiles(sums, blocks, queries, points, weights, scale, p.Terms)
		},
		Reach: func(limit float64) float64 {
			if limit < 0x1p-1021 {
				return -1080 / scale // where K rounds to 0
			}
			return max(0, (log2Below(limit)-1e-9)/scale)
		},
		Log: func(squared float64) float64 { return -0.5 * squared / (g.h * g.h) },
		Drafter: func(queries, references *flat.Tree, columns int, relative, absolute float64) series.Draft {
			return lattice.Draft(queries, references, columns, g.h, relative, absolute)
		},
		Series: func(queries, references *flat.Tree) series.Series {
			return newExpander(g.h, tolerance, queries, references)
		},
	}, series.CheckBandwidth(g.h)
}

// scale turns a squared distance into the kernel's logarithm to base 2.
func (g gaussian) scale() float64 { return -0.5 * math.Log2E / (g.h * g.h) }

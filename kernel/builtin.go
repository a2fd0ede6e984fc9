package kernel

import (
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/moments"
	"github.com/dualtree/dualtree/internal/power"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// Tophat returns the kernel that is 1 where distance < h, and 0 from h on.
func Tophat(h float64) Kernel {
	edge := tree.Space{}.Threshold(h, false)
	p := compact(edge, func(squared []float64) { cpu.Step(squared, edge) })
	p.Convex = false
	return builtin{h, p}
}

// Epanechnikov returns the kernel 1-u² for u = distance/h under 1, and 0 beyond.
func Epanechnikov(h float64) Kernel {
	return polynomial(h, 1, compact(h*h, func(squared []float64) { cpu.Ramp(squared, h*h) }))
}

// Biweight returns the kernel (1-u²)² for u = distance/h under 1, and 0 beyond.
func Biweight(h float64) Kernel { return polynomial(h, 2, ofRamp(h, []float64{0, 0, 1})) }

// Linear returns the kernel 1-u for u = distance/h under 1, and 0 beyond.
func Linear(h float64) Kernel {
	return builtin{h, compact(tree.Space{}.Threshold(h, false), func(squared []float64) {
		cpu.Roots(squared)
		cpu.Ramp(squared, h)
	})}
}

// Cosine returns the kernel cos(πu/2) for u = distance/h under 1, and 0 beyond.
func Cosine(h float64) Kernel { return builtin{h, ofRamp(h, cosineSeries)} }

// cosineSeries is the Taylor series of cos(πu/2) in 1-u². Its terms are all
// positive, so it keeps its relative accuracy at the rim. They add up to exactly 1.
var cosineSeries = []float64{
	0, 0.7853981633974483, 0.19634954084936207, 0.017429258236400257, 0.000800097374215063,
	2.250602508273488e-05, 4.281759665240273e-07, 5.879979340920725e-09, 6.104638007149347e-11, 4.96054589555581e-13, 3.2411084665594374e-15,
}

// Exponential returns the kernel exp(-u), where u is distance/h.
func Exponential(h float64) Kernel { return exponential{h} }

// A builtin is a kernel whose profile is the same at every tolerance.
type builtin struct {
	h       float64
	profile series.Profile
}

func (b builtin) Eval(squared []float64) { series.InBlocks(squared, b.profile.Exact) }

func (b builtin) Profile(float64) (series.Profile, error) {
	return b.profile, series.CheckBandwidth(b.h)
}

// compact describes a convex kernel that is 0 from the squared distance edge on.
func compact(edge float64, blocks func(squared []float64)) series.Profile {
	return series.Profile{Exact: blocks, Direct: blocks, Convex: true, Reach: func(float64) float64 { return edge }}
}

// polynomial completes the profile of (1-u²)^degree with its faster forms.
func polynomial(h float64, degree int, p series.Profile) Kernel {
	scale := (1 + 0x1p-52) / (h * h) // rounded up, so that K is 0 at h
	p.Fused = func(sums []float64, visits []int64, queries, points *purego.Columns, weights []float64) {
		cpu.Cap(sums, visits, queries, points, weights, scale, degree)
	}
	p.Tiled = func(sums []float64, blocks []int64, queries, points *purego.Columns, weights []float64) {
		cpu.CapTiles(sums, blocks, queries, points, weights, scale, degree)
	}
	p.Series = moments.Maker(h, degree)
	return builtin{h, p}
}

// ofRamp describes a polynomial in 1-u².
func ofRamp(h float64, poly []float64) series.Profile {
	return compact(h*h, func(squared []float64) {
		cpu.Ramp(squared, h*h)
		cpu.Horner(squared, poly)
	})
}

type exponential struct{ h float64 }

func (e exponential) Eval(squared []float64) { series.InBlocks(squared, e.blocks(power.Within(0))) }

func (e exponential) blocks(p power.Polynomial) func([]float64) {
	return func(squared []float64) {
		cpu.Roots(squared)
		cpu.Exp2(squared, -math.Log2E/e.h, p.Terms)
	}
}

func (e exponential) Profile(tolerance float64) (series.Profile, error) {
	p := power.Within(tolerance)
	return series.Profile{
		Exact: e.blocks(power.Within(0)), Direct: e.blocks(p), Inexact: p.Relative, Convex: true,
		Reach: func(limit float64) float64 {
			u := 750.0 // where K rounds to 0
			if limit >= 0x1p-1021 {
				u = max(0, 1e-9-math.Log(limit))
			}
			return (u * e.h) * (u * e.h)
		},
		Log: func(squared float64) float64 { return -math.Sqrt(squared) / e.h },
	}, series.CheckBandwidth(e.h)
}

// Package gauss sums the Gaussian kernel with a guaranteed relative error.
package gauss

import (
	"context"
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// Kernel returns the Gaussian exp(-u²/2), where u is distance/h.
func Kernel(h float64) kernel.Kernel { return gaussian{h} }

// Sum is [kernel.Sum] for [Kernel](h).
func Sum(ctx context.Context, join tree.Join, h, eps float64, opts *kernel.Options) ([]float64, error) {
	return kernel.Sum(ctx, join, Kernel(h), eps, opts)
}

type gaussian struct{ h float64 }

func (g gaussian) Check() error { return series.CheckBandwidth(g.h) }

func (g gaussian) Eval(squared []float64) {
	series.InBlocks(squared, func(blocks []float64) { cpu.Exp2(blocks, g.scale(), powerWithin(0).terms) })
}

func (g gaussian) Within(tolerance float64) (eval func([]float64), relative float64) {
	power, scale := powerWithin(tolerance), g.scale()
	return func(squared []float64) { cpu.Exp2(squared, scale, power.terms) }, power.relative
}

// scale turns a squared distance into the kernel's logarithm to base 2.
func (g gaussian) scale() float64 { return -0.5 * math.Log2E / (g.h * g.h) }

package main

import (
	"math"

	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/kernel"
)

// kernelFlags are for the commands that sum a kernel.
type kernelFlags struct {
	Kernel      string  `enum:"gaussian,epanechnikov" default:"gaussian" placeholder:"NAME" help:"With u = distance/bandwidth: gaussian, exp(-u²/2) (the default), or epanechnikov, 1-u² up to u = 1."`
	Bandwidth   float64 `required:"" placeholder:"H" help:"The kernel's scale, in units of distance."`
	Eps         float64 `default:"1e-6" help:"Relative error allowed in each sum; 0 sums every pair."`
	Weights     string  `placeholder:"COLUMNS|FILE" help:"Weights of the reference points (default: 1)."`
	LeaveOneOut bool    `help:"With one file, leave each point out of its own sum."`
}

// kernel checks the flags and returns the kernel that they ask for.
func (f *kernelFlags) kernel(in *inputFlags) (k kernel.Kernel, err error) {
	switch {
	case !(f.Bandwidth > 0) || math.IsInf(f.Bandwidth, 0):
		return k, usagef("--bandwidth must be finite and above 0, not %v", f.Bandwidth)
	case !(f.Eps >= 0 && f.Eps < 1):
		return k, usagef("--eps must be at least 0 and under 1, not %v", f.Eps)
	case f.LeaveOneOut && in.Query != "":
		return k, usagef("--leave-one-out takes one file, not two")
	case f.Kernel == "epanechnikov":
		return kernel.Epanechnikov(f.Bandwidth), nil
	}
	return gauss.Kernel(f.Bandwidth), nil
}

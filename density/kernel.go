package density

import (
	"fmt"
	"math"
	"strings"

	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// A Kernel is a function of u, the distance in bandwidths.
type Kernel int

// All but the Gaussian and the exponential are 0 from u = 1 on.
const (
	Gaussian     Kernel = iota // exp(-u²/2)
	Epanechnikov               // 1-u²
	Tophat                     // 1
	Biweight                   // (1-u²)²
	Linear                     // 1-u
	Cosine                     // cos(πu/2)
	Exponential                // exp(-u)
)

var kernels = [...]struct {
	name   string
	scaled func(h float64) kernel.Kernel
	radial
}{
	Gaussian:     {"gaussian", gauss.Kernel, decay(2)},
	Epanechnikov: {"epanechnikov", kernel.Epanechnikov, compact{0, 2, -1}},
	Tophat:       {"tophat", kernel.Tophat, compact{1}},
	Biweight:     {"biweight", kernel.Biweight, compact{0, 0, 4, -4, 1}},
	Linear:       {"linear", kernel.Linear, compact{0, 1}},
	Cosine:       {"cosine", kernel.Cosine, quarterSine()},
	Exponential:  {"exponential", kernel.Exponential, decay(1)},
}

func (k Kernel) known() bool { return k >= 0 && int(k) < len(kernels) }

// String returns the kernel's name in lower case.
func (k Kernel) String() string {
	if !k.known() {
		return fmt.Sprintf("Kernel(%d)", int(k))
	}
	return kernels[k].name
}

// UnmarshalText sets k to the kernel of that name.
func (k *Kernel) UnmarshalText(name []byte) error {
	if k == nil {
		return fmt.Errorf("%w: nil kernel", tree.ErrArgument)
	}
	var names []string
	for i, entry := range kernels {
		if strings.EqualFold(entry.name, string(name)) {
			*k = Kernel(i)
			return nil
		}
		names = append(names, entry.name)
	}
	return fmt.Errorf("%w: kernel %q is not one of %s", tree.ErrArgument, name, strings.Join(names, ", "))
}

// Scaled returns the kernel at bandwidth h, not normalised, for [kernel.Sum].
// An unknown kernel gives nil.
func (k Kernel) Scaled(h float64) kernel.Kernel {
	if !k.known() {
		return nil
	}
	return kernels[k].scaled(h)
}

// LogVolume returns the logarithm of the integral of Scaled(h) over the points'
// space. An unknown kernel, or no tree, gives NaN.
func (k Kernel) LogVolume(h float64, points *tree.Tree) float64 {
	if !k.known() || tree.All(points).Check() != nil {
		return math.NaN()
	}
	d := float64(points.Dim())
	logGamma, _ := math.Lgamma(d / 2)
	logShell := math.Ln2 + d/2*math.Log(math.Pi) - logGamma
	return logShell + d*math.Log(h) + kernels[k].logMoment(d, diameter(points)/h)
}

// diameter is the longest distance that a kernel can see. A cap of chord c has
// area πc², so by chords a sphere is a flat disc of this radius.
func diameter(points *tree.Tree) float64 {
	if onSphere(points) {
		return 2 * points.Space().Radius()
	}
	return math.Inf(1)
}

func onSphere(points *tree.Tree) bool { return points.Space().Radius() > 0 }

// deviation is the kernel's standard deviation along one of dim axes, in bandwidths.
func (k Kernel) deviation(dim int) float64 {
	d, r := float64(dim), kernels[k].radial
	return math.Sqrt(math.Exp(r.logMoment(d+2, math.Inf(1))-r.logMoment(d, math.Inf(1))) / d)
}

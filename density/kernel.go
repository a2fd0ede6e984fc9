package density

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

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

// A radial describes the distribution of u in d dimensions, which is as u^(d-1) K(u).
type radial interface {
	// logMoment integrates that from 0 to limit.
	logMoment(d, limit float64) float64
	draw(d float64, random *rand.Rand) float64
	// margin is the u beyond which a plot need not go.
	margin() float64
}

// flatWithin is the u up to which every kernel rounds to 1.
const flatWithin = 1e-17

// A decay p is the kernel exp(-u^p / p).
type decay float64

func (k decay) logMoment(d, limit float64) float64 {
	if limit < flatWithin {
		return d*math.Log(limit) - math.Log(d)
	}
	p := float64(k)
	sum, _ := math.Lgamma(d / p)
	if x := math.Pow(limit, p) / p; !math.IsInf(x, 1) {
		sum += math.Log(mathext.GammaIncReg(d/p, x))
	}
	return sum + (d/p-1)*math.Log(p)
}

func (k decay) draw(d float64, random *rand.Rand) float64 {
	p := float64(k)
	return math.Pow(distuv.Gamma{Alpha: d / p, Beta: 1 / p, Src: random}.Rand(), 1/p)
}

// margin is where the kernel has fallen to exp(-8).
func (k decay) margin() float64 { return math.Pow(8*float64(k), 1/float64(k)) }

// A compact kernel is a polynomial in 1-u, lowest power first. Unlike powers of u,
// these do not cancel in many dimensions. The first term must bound the whole.
type compact []float64

// quarterSine is the series of sin(πt/2), to rounding for t up to 1.
func quarterSine() compact {
	k := make(compact, 24)
	k[1] = math.Pi / 2
	for j := 3; j < len(k); j += 2 {
		k[j] = -k[j-2] * k[1] * k[1] / float64(j*(j-1))
	}
	return k
}

func (k compact) logMoment(d, limit float64) float64 {
	if limit < flatWithin {
		return d*math.Log(limit) - math.Log(d)
	}
	sum, beta := 0.0, 1/d
	for j, c := range k {
		b := float64(j + 1)
		sum += c * beta * mathext.RegIncBeta(d, b, min(limit, 1))
		beta *= b / (d + b)
	}
	return math.Log(sum)
}

// draw proposes from the first term, and rejects down to the whole.
func (k compact) draw(d float64, random *rand.Rand) float64 {
	first := 0
	for k[first] == 0 {
		first++
	}
	for {
		u, ratio := distuv.Beta{Alpha: d, Beta: float64(first + 1), Src: random}.Rand(), 0.0
		for j := len(k) - 1; j >= first; j-- {
			ratio = ratio*(1-u) + k[j]/k[first]
		}
		if random.Float64() < ratio {
			return u
		}
	}
}

func (compact) margin() float64 { return 1 }

package mixture

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dualtree/dualtree/purego"
)

// These limits keep every whitened offset finite.
const maxMagnitude, maxFactor = 1e150, 1e153

// A component is a weighted Gaussian. Logarithms inside this package are to base 2,
// and "distance" is the squared Mahalanobis distance in those units: the fall of
// the log density from its peak.
type component struct {
	purego.Gaussian // its Peak includes the weight

	weight, logWeight float64
	// The matrices are square and row-major. covariance is root rootᵀ, and
	// precision is Factorᵀ Factor.
	covariance, root, precision []float64
}

// newComponent keeps its arguments. It fails unless the covariance is positive definite.
func newComponent(weight float64, mean, covariance []float64) (c component, ok bool) {
	dim := len(mean)
	c = component{weight: weight, logWeight: math.Log2(weight), covariance: covariance, root: slices.Clone(covariance)}
	c.Mean, c.Diagonal = mean, 1
	for i := range dim {
		clear(c.root[i*dim+i+1 : (i+1)*dim])
		if slices.ContainsFunc(c.root[i*dim:][:i], func(x float64) bool { return x != 0 }) {
			c.Diagonal = 0
		}
	}
	if _, ok := lapack64.Potrf(blas64.Symmetric{N: dim, Stride: dim, Data: c.root, Uplo: blas.Lower}); !ok {
		return c, false
	}
	c.Factor = slices.Clone(c.root)
	if !lapack64.Trtri(blas64.Triangular{N: dim, Stride: dim, Data: c.Factor, Uplo: blas.Lower, Diag: blas.NonUnit}) {
		return c, false
	}
	for i := range c.Factor {
		if c.Factor[i] *= math.Sqrt(math.Log2E / 2); !(math.Abs(c.Factor[i]) <= maxFactor) {
			return c, false
		}
	}
	c.precision = make([]float64, dim*dim)
	factor := blas64.General{Rows: dim, Cols: dim, Stride: dim, Data: c.Factor}
	blas64.Gemm(blas.Trans, blas.NoTrans, 1, factor, factor, 0, blas64.General{Rows: dim, Cols: dim, Stride: dim, Data: c.precision})

	c.Peak = max(c.logWeight, -4*purego.Remote) // a weight of 0 loses to any other, yet stays finite
	for i := range dim {
		c.Peak -= math.Log2(math.Sqrt(2*math.Pi) * c.root[i*dim+i])
	}
	return c, true
}

// whitened returns one coordinate of Factor (p - Mean).
func (c *component) whitened(p []float64, i int) (z float64) {
	first := i * c.Diagonal
	row := c.Factor[i*len(p):][first : i+1]
	mean, p := c.Mean[first:][:len(row)], p[first:][:len(row)]
	for j, factor := range row {
		z += factor * (p[j] - mean[j])
	}
	return z
}

// logAt returns the log of the weighted density at p.
func (c *component) logAt(p []float64) float64 {
	distance := 0.0
	for i := range p {
		z := c.whitened(p, i)
		distance += z * z
	}
	return c.Peak - min(distance, purego.Remote)
}

// softmax turns logs into shares that sum to 1, and returns the log of their total.
func softmax(logs []float64) float64 {
	peak, total := slices.Max(logs), 0.0
	for j := range logs {
		logs[j] = math.Exp2(logs[j] - peak)
		total += logs[j]
	}
	for j := range logs {
		logs[j] /= total
	}
	return peak + math.Log2(total)
}

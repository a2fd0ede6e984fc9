package mixture

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/tree"
)

const (
	// relativeRidge is the default ridge, as a share of an axis's variance.
	relativeRidge = 1e-9
	// leastRidge is the share of its own variance that keeps a full covariance clear of rounding.
	leastRidge = 1e-10
	// emptyShare is the share of all weight under which a component is empty.
	emptyShare = 1e-15
)

// A maximizer carries out M steps.
type maximizer struct {
	shape Shape
	ridge []float64
}

func newMaximizer(whole *summary, o *Options) *maximizer {
	dim := len(whole.mean)
	m := &maximizer{o.Shape, slices.Repeat([]float64{o.Ridge}, dim)}
	if o.Ridge > 0 {
		return m
	}
	variances := diagonal(whole.scatter, dim)
	widest := slices.Max(variances)
	if widest <= 0 {
		widest = 1
	}
	for i, variance := range variances {
		if variance <= 0 { // a constant axis has no scale of its own
			variance = widest
		}
		m.ridge[i] = relativeRidge * variance
	}
	return m
}

func diagonal(matrix []float64, dim int) []float64 {
	values := make([]float64, dim)
	for i := range values {
		values[i] = matrix[i*dim+i]
	}
	return values
}

// covariance returns that of some points, in a shape and with the ridge.
func (m *maximizer) covariance(s *summary, shape Shape) []float64 {
	dim := len(s.mean)
	covariance, variances := make([]float64, dim*dim), diagonal(s.scatter, dim)
	for i := range variances {
		variance, ridge := max(variances[i], 0)/s.mass, m.ridge[i]
		if shape == Full {
			ridge = max(ridge, leastRidge*variance)
		}
		variances[i] = variance + ridge
	}
	average := floats.Sum(variances) / float64(dim)
	for i := range dim {
		if covariance[i*dim+i] = variances[i]; shape == Spherical {
			covariance[i*dim+i] = average
		}
		for j := 0; j < i && shape == Full; j++ {
			covariance[i*dim+j] = s.scatter[i*dim+j] / s.mass
			covariance[j*dim+i] = covariance[i*dim+j]
		}
	}
	return covariance
}

// strayed reports whether any mean is over 100 standard deviations from the centre of its moments.
func (m *maximizer) strayed(summaries []summary, centres [][]float64) bool {
	dim := len(m.ridge)
	for j, s := range summaries {
		for i, mean := range s.mean {
			if shift := (mean - centres[j][i]) / 100; s.mass > emptyShare && shift*shift > max(s.scatter[i*dim+i], 0)/s.mass+m.ridge[i] {
				return true
			}
		}
	}
	return false
}

var errScale = fmt.Errorf("%w: the variances are too small or too large to work with; rescale the points or set a ridge", tree.ErrArgument)

// maximize returns the next components, and how many of them had to be recovered.
func (m *maximizer) maximize(summaries []summary) (next []component, recovered int, err error) {
	total := 0.0
	for _, s := range summaries {
		total += s.mass
	}
	next = make([]component, len(summaries))
	var empty []int
	for j, s := range summaries {
		if s.mass <= emptyShare*total {
			empty = append(empty, j)
			continue
		}
		var ok bool
		if next[j], ok = newComponent(s.mass/total, slices.Clone(s.mean), m.covariance(&s, m.shape)); ok {
			continue
		}
		// Rounding has overwhelmed the ridge, so keep the variances alone.
		recovered++
		if next[j], ok = newComponent(s.mass/total, next[j].Mean, m.covariance(&s, max(m.shape, Diagonal))); !ok {
			return nil, 0, errScale
		}
	}
	for _, j := range empty {
		donor := mostScattered(next)
		next[donor], next[j] = next[donor].halves()
	}
	return next, recovered + len(empty), nil
}

func mostScattered(components []component) (index int) {
	most := -1.0
	for j, c := range components {
		if c.weight == 0 {
			continue
		}
		if scatter := c.weight * floats.Sum(diagonal(c.covariance, len(c.Mean))); scatter > most {
			index, most = j, scatter
		}
	}
	return index
}

// halves splits c in two, a standard deviation apart along its widest axis.
func (c component) halves() (a, b component) {
	dim := len(c.Mean)
	axis := floats.MaxIdx(diagonal(c.covariance, dim))
	direction := c.covariance[axis*dim:][:dim]
	step := 0.5 / math.Sqrt(direction[axis])
	c.weight, c.logWeight, c.Peak = c.weight/2, c.logWeight-1, c.Peak-1
	a, b = c, c
	a.Mean = floats.AddScaledTo(make([]float64, dim), c.Mean, -step, direction)
	b.Mean = floats.AddScaledTo(make([]float64, dim), c.Mean, step, direction)
	return a, b
}

// Package mixture fits mixtures of Gaussians by expectation-maximisation (EM) on a kd-tree.
//
// [Fit] starts from k-means++, and [Refine] from a [Model] of yours. Bounds over
// each node's box drop the components that cannot matter there, and a node whose
// responsibilities barely vary is taken whole from its cached statistics.
//
// Both take an accuracy eps, from 0 to 1. In every step, the responsibility used for
// each point and component is within eps × (r + w) of the true one, r, where w is
// the component's weight. 0 gives exact EM, and 1e-4 suits most uses. Results are
// the same bits for any number of workers.
package mixture

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Shape constrains the covariances.
type Shape int

const (
	// Full allows any covariance.
	Full Shape = iota
	// Diagonal allows a variance for each axis.
	Diagonal
	// Spherical allows one variance for each component.
	Spherical
)

// Options adjusts a fit. nil and the zero value give the defaults.
type Options struct {
	// Run's Progress counts steps, and its Stats count pairs of a point or a node with a component.
	traverse.Run
	// Shape is Full by default.
	Shape Shape
	// Weights has a value of 0 or more for each row, which counts as that many points.
	Weights []float64
	// Iterations limits the steps from each start. The default is 100. A negative
	// number takes none, and only scores the start.
	Iterations int
	// Tolerance ends a fit once a step changes the mean log-likelihood by less. The
	// default is 1e-4. A negative number never ends it early.
	Tolerance float64
	// Ridge is added to every variance, so that no component collapses onto a point.
	// The default is 1e-9 of each axis's variance. A full covariance gets at least
	// 1e-10 of its own variances, since rounding would swamp less.
	Ridge float64
	// Starts is the number of times that Fit starts afresh. It keeps the likeliest
	// result. The default is 1.
	Starts int
	// Seed chooses those starts.
	Seed uint64
	// MaxBytes refuses a fit that would need more memory for its components. The default is 16 GiB.
	MaxBytes int64
}

// A Result is a fitted model, and how it was reached.
type Result struct {
	*Model
	// LogLikelihood is the weighted mean of the model's natural log density at the
	// points, to within about eps.
	LogLikelihood float64
	// History holds the log-likelihood of the start, and after each step.
	History []float64
	// Iterations is the number of steps taken.
	Iterations int
	// Converged tells whether the last step met the tolerance.
	Converged bool
	// Recoveries counts the times that a component was empty, and was replaced by half
	// of another, or was singular despite the ridge, and lost its correlations.
	Recoveries int
	// Parameters is the number of free parameters.
	Parameters int
	// Weight is the points' total weight: their number, unless they are weighted.
	Weight float64
}

// BIC returns the Bayesian information criterion. Of fits to the same points, the lowest is best.
func (r *Result) BIC() float64 {
	r = zero.IfNil(r)
	return float64(r.Parameters)*math.Log(r.Weight) - 2*r.Weight*r.LogLikelihood
}

// Fit fits a mixture of k Gaussians to the points of t, from k-means++ starts.
func Fit(ctx context.Context, t *tree.Tree, k int, eps float64, opts *Options) (*Result, error) {
	if err := checkTree(t); err != nil {
		return nil, err
	}
	if k < 1 || k > t.Len() {
		return nil, fmt.Errorf("%w: %d components is not from 1 to the number of points, %d", tree.ErrArgument, k, t.Len())
	}
	f, err := newFitter(ctx, t, k, eps, opts)
	if err != nil {
		return nil, err
	}
	var best *Result
	for i := range f.options.Starts {
		random := rand.New(rand.NewPCG(f.options.Seed, uint64(i)))
		start, err := f.start(ctx, k, f.maximizer, random, f.options.Workers)
		if err != nil {
			return nil, err
		}
		r, err := f.iterate(ctx, start, i, f.options.Starts)
		if err != nil {
			return nil, err
		}
		if best == nil || r.LogLikelihood > best.LogLikelihood {
			best = r
		}
	}
	return best, nil
}

// Refine fits a mixture to the points of t, from a start that it does not change.
func Refine(ctx context.Context, t *tree.Tree, start *Model, eps float64, opts *Options) (*Result, error) {
	if err := start.check(t); err != nil {
		return nil, err
	}
	f, err := newFitter(ctx, t, start.Len(), eps, opts)
	if err != nil {
		return nil, err
	}
	return f.iterate(ctx, start.components, 0, 1)
}

type fitter struct {
	*expecter
	*maximizer
	options Options
}

func newFitter(ctx context.Context, t *tree.Tree, k int, eps float64, opts *Options) (*fitter, error) {
	o := *zero.IfNil(opts)
	if err := cmp.Or(checkContext(ctx), o.check(eps)); err != nil {
		return nil, err
	}
	if t.Len() == 0 {
		return nil, fmt.Errorf("%w: there are no points", tree.ErrArgument)
	}
	const matrices = 8 // of a component, in this step and the next
	tasks := min(t.Len()/taskPoints+1, 2*maxTasks)
	if err := memory.CheckResult(8*float64(k)*(float64(tasks+matrices)*float64(momentsLen(t.Dim()))+runPoints), o.MaxBytes); err != nil {
		return nil, fmt.Errorf("%w: %w", tree.ErrTooLarge, err)
	}
	o.Iterations, o.Tolerance, o.Starts = max(cmp.Or(o.Iterations, 100), 0), cmp.Or(o.Tolerance, 1e-4), max(o.Starts, 1)
	d, err := newData(ctx, t, &o)
	if err != nil {
		return nil, err
	}
	return &fitter{newExpecter(d, k, eps, &o), newMaximizer(&d.root.summary, &o), o}, nil
}

func (o *Options) check(eps float64) error {
	switch {
	case !(eps >= 0 && eps <= 1):
		return fmt.Errorf("%w: eps %g is not from 0 to 1", tree.ErrArgument, eps)
	case o.Shape < Full || o.Shape > Spherical:
		return fmt.Errorf("%w: shape %d is not Full, Diagonal or Spherical", tree.ErrArgument, o.Shape)
	case !(o.Ridge >= 0 && o.Ridge <= maxMagnitude*maxMagnitude):
		return fmt.Errorf("%w: ridge %g is not from 0 to %g", tree.ErrArgument, o.Ridge, maxMagnitude*maxMagnitude)
	case math.IsNaN(o.Tolerance):
		return fmt.Errorf("%w: the tolerance is NaN", tree.ErrArgument)
	case o.Starts < 0:
		return fmt.Errorf("%w: %d starts", tree.ErrArgument, o.Starts)
	}
	return nil
}

// iterate runs EM from one of some starts.
func (f *fitter) iterate(ctx context.Context, components []component, start, starts int) (*Result, error) {
	o, recovered := &f.options, 0
	r := &Result{Weight: f.total, Parameters: parameters(len(components), f.dim, o.Shape)}
	passes := min(o.Iterations, math.MaxInt/starts-1) + 1
	progress := func(done int) {
		if o.Progress != nil {
			o.Progress(start*passes+min(done, passes), starts*passes)
		}
	}
	for {
		e, err := f.expect(ctx, components)
		if err != nil {
			return nil, err
		}
		likelihood := e.likelihood * math.Ln2
		r.Converged = r.Iterations > 0 && recovered == 0 && math.Abs(likelihood-r.LogLikelihood) < o.Tolerance
		r.LogLikelihood, r.History = likelihood, append(r.History, likelihood)
		if r.Converged || r.Iterations == o.Iterations {
			progress(passes)
			r.Model = &Model{components}
			return r, nil
		}
		if components, recovered, err = f.advance(ctx, components, e); err != nil {
			return nil, err
		}
		r.Iterations, r.Recoveries = r.Iterations+1, r.Recoveries+recovered
		progress(r.Iterations)
	}
}

// advance carries out an M step. Moments about a far centre have lost their digits,
// so it first takes any such again, about the mean that they gave.
func (f *fitter) advance(ctx context.Context, components []component, e *expectation) (next []component, recovered int, err error) {
	const attempts = 24 // each gains about 15 digits, and coordinates span 300
	summaries := e.summaries()
	for i := 0; i < attempts && f.strayed(summaries, e.centres); i++ {
		centres := make([][]float64, len(summaries))
		for j := range centres {
			centres[j] = slices.Clone(summaries[j].mean)
		}
		if e, err = f.expectAbout(ctx, components, centres); err != nil {
			return nil, 0, err
		}
		summaries = e.summaries()
	}
	return f.maximize(summaries)
}

func parameters(k, dim int, shape Shape) int {
	spread := [...]int{Full: dim * (dim + 1) / 2, Diagonal: dim, Spherical: 1}[shape]
	return k*(1+dim+spread) - 1
}

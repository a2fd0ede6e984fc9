package density

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const (
	// octaves is how far the search goes from its start, either way.
	octaves = 30
	// patience is how many octaves in a row may fail to improve.
	patience = 2
	// precision is the width in octaves at which the search stops: under 1% of h.
	precision = 0.01
)

// tune moves h to a minimum of loss, which is +Inf or NaN where h is too small to judge.
// It walks by octaves, then narrows by golden section.
func (s *smoother) tune(loss func(h float64) (float64, error)) (err error) {
	best, least := 0.0, math.Inf(1)
	improves := func(octave float64) bool {
		if err != nil {
			return false
		}
		var l float64
		if l, err = loss(s.h * math.Exp2(octave)); !(l < least) {
			return false
		}
		best, least = octave, l
		return true
	}
	// An outlier can make the start so much wider than the other points that the loss stays level for many octaves.
	within := 0.0
	if distance := typicalDistance(s.white); distance > 0 {
		within = math.Log2(distance / 4 / s.h)
	}
	for octave := 0.0; octave >= max(min(best, within)-patience, -octaves); octave-- {
		improves(octave)
	}
	// Wider kernels cost more, so they are tried only if narrower ones did no better.
	for octave := 1.0; best >= 0 && octave <= octaves && (octave <= best+patience || math.IsInf(least, 1)); octave++ {
		improves(octave)
	}
	switch {
	case err != nil:
		return err
	case math.IsInf(least, 1):
		return fmt.Errorf("%w: cross-validation finds no bandwidth that reaches from each point to another", ErrDegenerate)
	case best == -octaves:
		return fmt.Errorf("%w: cross-validation shrinks the bandwidth without end, as it does when points repeat", ErrDegenerate)
	}
	for near, far := best-1, best+1; math.Abs(far-near) > precision; {
		if math.Abs(near-best) > math.Abs(far-best) {
			near, far = far, near
		}
		if from, to := best, best+(far-best)*(2-math.Phi); improves(to) {
			near = from
		} else {
			far = to
		}
	}
	s.h *= math.Exp2(best)
	return err
}

// typicalDistance is the median over some pairs from opposite halves of a tree.
func typicalDistance(t *tree.Tree) float64 {
	var squares [31]float64
	half := t.Len() / 2
	for i := range squares {
		position := int((float64(i) + 0.5) / float64(len(squares)) * float64(half))
		squares[i] = t.SquaredDistance(position, t, position+half)
	}
	slices.Sort(squares[:])
	return math.Sqrt(squares[len(squares)/2])
}

// surprise is minus the mean leave-one-out log density, up to a constant.
func (e *Estimator) surprise(ctx context.Context, h float64, run traverse.Run) (float64, error) {
	logs, err := e.logSums(ctx, tree.Others(e.white), e.kernel.Scaled(h), run)
	if err != nil {
		return 0, err
	}
	return e.kernel.LogVolume(h, e.white) - e.mean(func(row int) float64 { return logs[row] }), nil
}

// squaredError rises and falls with ∫f² - 2∫fp, for the Gaussian estimate f of a density p.
func (e *Estimator) squaredError(ctx context.Context, h float64, run traverse.Run) (float64, error) {
	logs, err := e.logSums(ctx, tree.Others(e.white), Gaussian.Scaled(h), run)
	if err != nil {
		return 0, err
	}
	overlap, logPeak := gaussianOverlap(h, e.white)
	overlaps, err := kernel.Sum(ctx, tree.All(e.white), overlap, e.eps, e.options(run))
	if err != nil {
		return 0, err
	}
	logVolume := Gaussian.LogVolume(h, e.white)
	peak := math.Exp(logPeak - logVolume)
	loss := e.mean(func(row int) float64 { return peak*overlaps[row] - 2*math.Exp(logs[row]) })
	if !(loss < 0) {
		return math.Inf(1), nil // worse than f = 0, which a wide enough kernel always beats
	}
	return logVolume - math.Log(-loss), nil // the volume itself may overflow
}

// gaussianOverlap returns the integral of the product of two Gaussians, as a
// kernel of the distance between them and the logarithm of its factor.
func gaussianOverlap(h float64, points *tree.Tree) (k kernel.Kernel, logFactor float64) {
	logFactor = Gaussian.LogVolume(h/math.Sqrt2, points)
	if !onSphere(points) {
		return Gaussian.Scaled(h * math.Sqrt2), logFactor
	}
	// The product is a Gaussian about the midpoint, whose sharpness goes with the
	// length m of the sum of the two unit vectors.
	r := points.Space().Radius()
	sharpness := r * r / (h * h)
	volume := func(m float64) float64 { return -math.Expm1(-2*sharpness*m) / m }
	peak := volume(2)
	return kernel.Func(func(squared []float64) {
		for i, s := range squared {
			s = min(s/(r*r), 4)
			m := max(math.Sqrt(4-s), 1e-100)
			squared[i] = math.Exp(-sharpness*s/(m+2)) * volume(m) / peak
		}
	}), logFactor
}

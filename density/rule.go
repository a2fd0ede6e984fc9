package density

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dualtree/dualtree/tree"
)

// A Rule chooses the bandwidth from the points. It gives the kernel the points'
// own covariance, in some [Shape], times the square of a factor. So a rule
// smooths alike with every kernel, and follows any change of units.
type Rule int

// Here d is the dimension, and n is (Σw)²/Σw², the effective number of points.
const (
	// Scott has the factor n^(-1/(d+4)).
	Scott Rule = iota
	// Silverman has the factor (n(d+2)/4)^(-1/(d+4)).
	Silverman
	// Likelihood searches from Scott's factor for the greatest leave-one-out likelihood.
	Likelihood
	// LeastSquares searches from Scott's factor for the least integrated squared
	// error of a Gaussian estimate, by cross-validation. It heeds outliers less.
	LeastSquares
)

// A Shape says how much of the points' covariance a [Rule] follows. On a sphere
// every kernel is Round, with half the total variance of the points in 3-D.
type Shape int

// The shapes, from the most free.
const (
	Full     Shape = iota // the whole matrix
	Diagonal              // each axis's variance
	Round                 // the mean of those
)

func (r Rule) fit(ctx context.Context, s *smoother, shape Shape) error {
	if r < Scott || r > LeastSquares || shape < Full || shape > Round {
		return fmt.Errorf("%w: unknown rule %d or shape %d", tree.ErrArgument, r, shape)
	}
	covariance, n, err := s.covariance(ctx)
	if err != nil {
		return err
	}
	if covariance == nil {
		return fmt.Errorf("%w: a bandwidth rule needs two points that carry weight", ErrDegenerate)
	}
	dim, d := s.points.Dim(), float64(s.points.Dim())
	if r == Silverman {
		n *= (d + 2) / 4
	}
	factor := math.Pow(n, -1/(d+4)) / s.kernel.deviation(dim)
	covariance.ScaleSym(factor*factor, covariance)

	if covariance.Trace() == 0 {
		return fmt.Errorf("%w: the points all coincide, so a rule finds no bandwidth", ErrDegenerate)
	}
	if shape == Round || onSphere(s.points) {
		return Scalar(math.Sqrt(covariance.Trace()/d)).fit(ctx, s, shape)
	}
	widths := axisWidths(covariance)
	if axis := slices.Index(widths, 0); axis >= 0 {
		return fmt.Errorf("%w: coordinate %d (from 0) is constant, so a rule finds no bandwidth for it", ErrDegenerate, axis)
	}
	if shape == Diagonal {
		return PerAxis(widths).fit(ctx, s, shape)
	}
	root := squareRoot(covariance)
	if root == nil {
		return fmt.Errorf("%w: the points span under %d dimensions, so a rule finds no full bandwidth matrix", ErrDegenerate, dim)
	}
	return s.whitenBy(ctx, root)
}

func axisWidths(m mat.Symmetric) []float64 {
	widths := make([]float64, m.SymmetricDim())
	for axis := range widths {
		widths[axis] = math.Sqrt(m.At(axis, axis))
	}
	return widths
}

// covariance returns the unbiased covariance of the stored coordinates, and the
// effective number of points. It is nil if one point has all the weight.
func (s *smoother) covariance(ctx context.Context) (*mat.SymDense, float64, error) {
	n, origin := s.points.Len(), s.anchor() // subtracting it makes a constant axis exactly 0
	squares, pairs := 0.0, 0.0
	for row, others := range s.otherWeights() {
		share := s.weight(row) / s.total
		squares, pairs = squares+share*share, pairs+share*others/s.total
	}
	if pairs == 0 {
		return nil, 0, nil
	}
	shares, mean := make([]float64, n), make([]float64, len(origin))
	for position := range shares {
		shares[position] = s.weight(s.points.Row(position)) / s.total
	}
	for axis := range mean {
		for position, share := range shares {
			mean[axis] += share * (s.points.Coordinate(position, axis) - origin[axis])
		}
	}
	const grain = 512 // points at a time, so that they stay in cache
	covariance, block := mat.NewSymDense(len(mean), nil), make([]float64, len(mean)*min(n, grain))
	for start := 0; start < n && ctx.Err() == nil; start += grain {
		roots := shares[start:min(start+grain, n)]
		for i, share := range roots {
			roots[i] = math.Sqrt(share / pairs)
		}
		for axis := range mean {
			for i, root := range roots {
				block[axis*len(roots)+i] = root * (s.points.Coordinate(start+i, axis) - origin[axis] - mean[axis])
			}
		}
		covariance.SymRankK(covariance, 1, mat.NewDense(len(mean), len(roots), block[:len(mean)*len(roots)]))
	}
	return covariance, 1 / squares, ctx.Err()
}

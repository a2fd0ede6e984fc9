package tree

import (
	"fmt"
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
)

// A Space says what coordinates mean, and how distance is measured. The zero
// Space is Euclidean.
type Space struct {
	sphere bool
	radius float64
}

// Radii for [Sphere].
const (
	// EarthKilometres is the Earth's mean radius.
	EarthKilometres = 6371.0088
	// Degrees makes distances angles in degrees.
	Degrees = 180 / math.Pi
)

// Sphere is the space whose points are a latitude and a longitude in degrees, and
// whose distances run along great circles, in the unit of the radius. A tree
// stores such points in 3-D, so its squared distances are those of chords.
func Sphere(radius float64) Space { return Space{sphere: true, radius: radius} }

// Radius returns the radius of a sphere, and 0 for any other space.
func (s Space) Radius() float64 { return s.radius }

// Distance turns a squared distance between stored points into the distance that
// results report.
func (s Space) Distance(squared float64) float64 {
	if s.sphere {
		return s.arc(squared)
	}
	return math.Sqrt(squared)
}

// Distances applies [Space.Distance] to each of a slice of squared distances.
func (s Space) Distances(squared []float64) {
	whole := 0
	if !s.sphere {
		whole = len(squared) &^ (flat.Lanes - 1)
		cpu.Roots(squared[:whole])
	}
	for i := whole; i < len(squared); i++ {
		squared[i] = s.Distance(squared[i])
	}
}

func (s Space) arc(squaredChord float64) float64 {
	return 2 * s.radius * math.Asin(min(1, math.Sqrt(squaredChord)/(2*s.radius)))
}

// Threshold returns the squared distance that a pair is under exactly when its
// [Space.Distance] is under radius, or also equal to it if inclusive. For half of
// all radii, that is not radius*radius.
func (s Space) Threshold(radius float64, inclusive bool) float64 {
	outside := func(bits uint64) bool {
		d := s.Distance(math.Float64frombits(bits))
		return d > radius || d == radius && !inclusive
	}
	chord := radius
	if s.sphere {
		chord = 2 * s.radius * math.Sin(min(radius/s.radius, math.Pi)/2)
	}
	// Bisect on the bits, within a few ulps of the square if the answer is there.
	const slack = 16
	lo, hi := uint64(0), math.Float64bits(math.Inf(1))
	if guess := math.Float64bits(chord * chord); guess > slack && guess < hi-slack && !outside(guess-slack) && outside(guess+slack) {
		lo, hi = guess-slack, guess+slack
	}
	for lo < hi {
		if middle := lo + (hi-lo)/2; outside(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return math.Float64frombits(lo)
}

// check reports whether the space is valid for points of dim coordinates.
func (s Space) check(dim int) error {
	switch {
	case !s.sphere:
		return nil
	case !(s.radius >= 1e-100 && s.radius <= 1e100):
		return fmt.Errorf("%w: sphere radius %g is not between 1e-100 and 1e100", ErrArgument, s.radius)
	case dim != 2:
		return fmt.Errorf("%w: points on a sphere have 2 coordinates, not %d", ErrArgument, dim)
	}
	return nil
}

// axes is the number of coordinates stored for a point of dim.
func (s Space) axes(dim int) int {
	if s.sphere {
		return 3
	}
	return dim
}

func (s Space) embed(latitude, longitude float64) (x, y, z float64) {
	sinLat, cosLat := sincosDegrees(latitude)
	sinLon, cosLon := sincosDegrees(longitude)
	return s.radius * cosLat * cosLon, s.radius * cosLat * sinLon, s.radius * sinLat
}

// sincosDegrees reduces the angle exactly, so that every name for one place, at
// the poles or on the date line, gives the same point.
func sincosDegrees(angle float64) (sin, cos float64) {
	if math.Abs(angle) > 720 {
		angle = math.Mod(angle, 360)
	}
	quarters := math.Floor(angle/90 + 0.5)
	sin, cos = math.Sincos((angle - 90*quarters) * (math.Pi / 180))
	switch int(quarters) & 3 {
	case 1:
		return cos, -sin
	case 2:
		return -sin, -cos
	case 3:
		return -cos, sin
	}
	return sin, cos
}

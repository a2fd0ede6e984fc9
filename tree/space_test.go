package tree_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

func degreesApart(lat1, lon1, lat2, lon2 float64) float64 {
	tr := oracle.Points{Data: []float64{lat1, lon1, lat2, lon2}, Dim: 2, Space: tree.Sphere(tree.Degrees)}.Tree(0)
	return tr.Space().Distance(tr.SquaredDistance(0, tr, 1))
}

func TestSphereLandmarks(t *testing.T) {
	for _, c := range []struct{ lat1, lon1, lat2, lon2, want float64 }{
		{10, 180, 10, -180, 0},
		{10, 45, 10, 45 + 360*1000, 0},
		{90, 12, 90, -77, 0},
		{-90, 0, -90, 133, 0},
		{40, 7, 40.012, 7, 0.012},
		{0, 179.5, 0, -179.5, 1},
		{0, 0, 90, 0, 90},
		{0, 0, 0, 180, 180},
	} {
		if got := degreesApart(c.lat1, c.lon1, c.lat2, c.lon2); !(math.Abs(got-c.want) <= 1e-11*c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSphereMatchesTrigonometry(t *testing.T) {
	const radian = math.Pi / 180
	r := oracle.Random(1)
	for range 500 {
		lat1, lon1, lat2, lon2 := 180*r.Float64()-90, 720*r.Float64()-360, 180*r.Float64()-90, 720*r.Float64()-360
		sin1, cos1 := math.Sincos(lat1 * radian)
		sin2, cos2 := math.Sincos(lat2 * radian)
		sin, cos := math.Sincos((lon2 - lon1) * radian)
		want := math.Atan2(math.Hypot(cos2*sin, cos1*sin2-sin1*cos2*cos), sin1*sin2+cos1*cos2*cos) / radian
		if got := degreesApart(lat1, lon1, lat2, lon2); !(math.Abs(got-want) <= 1e-10) {
			t.Fatalf("(%v, %v) to (%v, %v): got %v, want %v", lat1, lon1, lat2, lon2, got, want)
		}
	}
}

// Short arcs take a series, which must meet the arcsine and never fall as chords grow.
func TestArcsMatchTheArcsine(t *testing.T) {
	space := tree.Sphere(1)
	for chord := 1e-12; chord < 1; chord *= 1.01 {
		squared := []float64{chord * chord}
		got, want := space.Distance(squared[0]), 2*math.Asin(math.Sqrt(squared[0])/2)
		if space.Distances(squared); !(math.Abs(got-want) <= 1e-15*want) || squared[0] != got {
			t.Fatalf("chord %v: got %v and %v, want %v", chord, got, squared[0], want)
		}
	}
	for _, radius := range []float64{1, tree.Degrees, tree.EarthKilometres, 3, 0.7, 1e-100, 1e100} {
		last, seam := 0.0, math.Float64bits(radius*radius/256)
		for bits := seam - 100; bits < seam+100; bits++ {
			d := tree.Sphere(radius).Distance(math.Float64frombits(bits))
			if d < last {
				t.Errorf("radius %v: the distance falls from %v to %v", radius, last, d)
			}
			last = d
		}
	}
}

func TestDistancesInEachSpace(t *testing.T) {
	for _, c := range []struct {
		space tree.Space
		pair  []float64
		want  float64
	}{
		{tree.Manhattan(), []float64{0, 0, 3, -4}, 7},
		{tree.Chebyshev(), []float64{0, 0, 3, -4}, 4},
		{tree.Euclidean().Periodic(10), []float64{1, 9, 8, 3}, 5},
		{tree.Manhattan().Periodic(10), []float64{1, 9, 28, -7}, 7},
		{tree.Chebyshev().Periodic(10), []float64{0, 0, 5, 9}, 5},
		{tree.Euclidean().Periodic(0, 2.5), []float64{0, 0, 0, 2.5}, 0},
		{tree.Euclidean().Periodic(0, 2.5), []float64{0, 0, 2.5, 0}, 2.5},
		{tree.Chebyshev().Periodic(0, 2.5), []float64{-1e150, 0, 1e150, 0}, 2e150},
	} {
		tr := oracle.Points{Data: c.pair, Dim: 2, Space: c.space}.Tree(0)
		if got := tr.Space().Distance(tr.SquaredDistance(0, tr, 1)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestPointsAreWrappedIntoTheBox(t *testing.T) {
	for x, want := range map[float64]float64{0: 0, 1: 1, 2.5: 0, -2.5: 0, -0.5: 2, 251: 1, -1e-20: 0, 0x5p400: 0} {
		p := []float64{x, x}
		tr := oracle.Points{Data: p, Dim: 2, Space: tree.Euclidean().Periodic(0, 2.5)}.Tree(0)
		if got := []float64{tr.Coordinate(0, 0), tr.Coordinate(0, 1)}; !slices.Equal(got, []float64{x, want}) {
			t.Errorf("%v is stored as %v", x, got)
		}
		if got := oracle.Must(tr.Embed([]float64{7}, p)); !slices.Equal(got, []float64{7, x, want}) || p[1] != x {
			t.Errorf("%v is embedded as %v, and left as %v", x, got, p)
		}
	}
}

func TestBadPeriods(t *testing.T) {
	spaces := []tree.Space{tree.Sphere(1).Periodic(360), tree.Euclidean().Periodic(0, 0, 0), tree.Euclidean().Periodic(1, 2, 3)}
	for _, period := range []float64{-1, math.NaN(), math.Inf(1), 1e-151, 1e151, 1e300} {
		spaces = append(spaces, tree.Euclidean().Periodic(period), tree.Manhattan().Periodic(1, period))
	}
	for _, space := range spaces {
		if _, err := tree.New([]float64{0, 0}, 2, &tree.Options{Space: space}); !errors.Is(err, tree.ErrArgument) {
			t.Errorf("%+v: got %v", space, err)
		}
	}
}

func TestJoinsNeedOneSpace(t *testing.T) {
	plain := tree.Euclidean()
	groups := [][]tree.Space{
		{plain, plain.Periodic(0), plain.Periodic(0, 0)}, {plain.Periodic(2), plain.Periodic(2, 2)},
		{plain.Periodic(2, 0)}, {tree.Manhattan()}, {tree.Chebyshev()}, {tree.Sphere(1)},
	}
	in := func(space tree.Space) *tree.Tree { return oracle.Points{Dim: 2, Space: space}.Tree(0) }
	for i, group := range groups {
		for j, other := range groups {
			for _, space := range group {
				if err := tree.Cross(in(space), in(other[0])).Check(); errors.Is(err, tree.ErrArgument) != (i != j) {
					t.Errorf("%+v with %+v: got %v", space, other[0], err)
				}
			}
		}
	}
}

func TestThresholdAgreesWithDistance(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		space, inclusive := oracle.Pick(t, "space", tree.Space{}, tree.Manhattan(), tree.Chebyshev(), tree.Sphere(1), tree.Sphere(tree.EarthKilometres)), rapid.Bool().Draw(t, "inclusive")
		scale := max(space.Radius(), 1) * oracle.Pick(t, "scale", 4, 1e-3, 1e-160, 1e150, 0)
		r := oracle.Random(rapid.Uint64().Draw(t, "seed"))
		for range 50 {
			radius := scale * r.Float64()
			threshold := space.Threshold(radius, inclusive)
			middle := math.Float64bits(threshold)
			for bits := max(middle, 8) - 8; bits < min(middle+8, math.Float64bits(math.Inf(1))); bits++ {
				squared := math.Float64frombits(bits)
				if d := space.Distance(squared); (squared < threshold) != (d < radius || inclusive && d == radius) {
					t.Fatalf("radius %v has threshold %v, but %v is at distance %v", radius, threshold, squared, d)
				}
			}
		}
	})
}

package tree_test

import (
	"math"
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

func TestThresholdAgreesWithDistance(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		space, inclusive := oracle.Pick(t, "space", tree.Space{}, tree.Sphere(1), tree.Sphere(tree.EarthKilometres)), rapid.Bool().Draw(t, "inclusive")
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

package neighbor_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func checkRegion(t oracle.T, p oracle.Points, built *tree.Tree, region neighbor.Region, holds func(point []float64) bool) {
	t.Helper()
	var want []int
	for row := range p.Len() {
		if holds(p.Row(row)) {
			want = append(want, row)
		}
	}
	got := everywhere(t, func(traverse.Run) ([]int, error) {
		return neighbor.SearchIn(nil, built, region, &neighbor.RegionOptions{Sorted: true})
	})
	if n := oracle.Must(neighbor.CountIn(built, region, nil)); n != len(want) || !slices.Equal(got, want) {
		t.Fatalf("%+v: counted %d and found %v, want %v", region, n, got, want)
	}
}

func along(normal, x []float64) (sum float64) {
	for axis, w := range normal {
		sum += float64(w * x[axis])
	}
	return sum
}

func TestRegionsMatchBruteForce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		p := oracle.DrawFrame(t).DrawMetric(t).Draw(t, oracle.Scale(5000))
		built, r := p.Tree(oracle.Pick(t, "leaf size", 0, 100)), oracle.Random(rapid.Uint64().Draw(t, "region seed"))
		// Faces go through points, where a wrong rounding would show.
		somePoint := func() []float64 {
			if p.Len() == 0 {
				return make([]float64, built.Axes())
			}
			return oracle.Must(built.Embed(nil, p.Row(r.IntN(p.Len()))))
		}
		var region neighbor.Region
		if p.Space.Radius() == 0 && rapid.Bool().Draw(t, "box") {
			a, b := somePoint(), somePoint()
			for axis := range p.Dim {
				lo, hi := min(a[axis], b[axis]), max(a[axis], b[axis])
				if r.IntN(p.Dim) > 1 {
					lo, hi = math.Inf(-1), math.Inf(1)
				}
				region.Min, region.Max = append(region.Min, lo), append(region.Max, hi)
			}
		}
		for range oracle.Pick(t, "half-spaces", 1, 0, 2, 5) {
			normal := make([]float64, built.Axes())
			for axis := range normal {
				if p.Space.Period(axis) == 0 {
					normal[axis] = []float64{0, 1, -1, r.NormFloat64()}[r.IntN(4)]
				}
			}
			region.HalfSpaces = append(region.HalfSpaces, neighbor.HalfSpace{Normal: normal, Offset: along(normal, somePoint())})
		}
		checkRegion(t, p, built, region, func(point []float64) bool {
			x := oracle.Must(built.Embed(nil, point))
			for axis, lo := range region.Min {
				if x[axis] < lo || x[axis] > region.Max[axis] {
					return false
				}
			}
			return !slices.ContainsFunc(region.HalfSpaces, func(h neighbor.HalfSpace) bool { return along(h.Normal, x) > h.Offset })
		})
	})
}

// Whole numbers keep the definition exact, and put many points on the edges.
func TestBoxesWrap(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		p := oracle.Generate("uniform", 2000, 2, 1).Map(func(x float64, axis int) float64 {
			return 5 * math.Round((x-0.5)*[]float64{36, 200}[axis])
		})
		p.Space = oracle.Pick(t, "space", tree.Sphere(tree.EarthKilometres), tree.Euclidean().Periodic(0, 360), tree.Manhattan().Periodic(180, 360))
		fives := func(label string, lo, hi int) float64 { return float64(5 * rapid.IntRange(lo, hi).Draw(t, label)) }
		least := []float64{fives("south", -20, 18), fives("west", -100, 100)}
		most := []float64{max(least[0]+fives("height", 0, 40), -90), least[1] + oracle.Pick(t, "width", fives("any width", 0, 80), 0, 180, 360)}
		checkRegion(t, p, p.Tree(0), neighbor.Region{Min: least, Max: most}, func(point []float64) bool {
			between := func(axis int, period float64) bool {
				past := point[axis] - least[axis]
				if period > 0 {
					past -= period * math.Floor(past/period)
				}
				return past >= 0 && past <= most[axis]-least[axis]
			}
			pole := p.Space.Radius() > 0 && math.Abs(point[0]) == 90
			return between(0, p.Space.Period(0)) && (pole || between(1, 360))
		})
	})
}

func TestRegionsPruneBothWays(t *testing.T) {
	const n = 100_000
	for _, shape := range []string{"uniform", "identical"} {
		var stats traverse.Stats
		half := neighbor.Region{HalfSpaces: []neighbor.HalfSpace{{Normal: []float64{1, -1}, Offset: 0.1}}}
		count := oracle.Must(neighbor.CountIn(oracle.Generate(shape, n, 2, 1).Tree(0), half, &neighbor.RegionOptions{Stats: &stats}))
		if count < n/2 || stats.Pairs+stats.Scores > n/20 {
			t.Errorf("%s: counting %d took %+v", shape, count, stats)
		}
	}
}

func TestRegionErrors(t *testing.T) {
	line, nan := build(1, 0, 1), math.NaN()
	ring := oracle.Must(tree.New([]float64{0}, 1, &tree.Options{Space: tree.Euclidean().Periodic(1)}))
	globe := oracle.Must(tree.New([]float64{0, 0}, 2, &tree.Options{Space: tree.Sphere(1)}))
	face := func(offset float64, normal ...float64) neighbor.Region {
		return neighbor.Region{HalfSpaces: []neighbor.HalfSpace{{Normal: normal, Offset: offset}}}
	}
	for name, c := range map[string]struct {
		points *tree.Tree
		region neighbor.Region
	}{
		"no tree":         {},
		"one corner":      {line, neighbor.Region{Min: []float64{0}}},
		"reversed":        {line, neighbor.Region{Min: []float64{1}, Max: []float64{0}}},
		"NaN corner":      {line, neighbor.Region{Min: []float64{nan}, Max: []float64{0}}},
		"past the pole":   {globe, neighbor.Region{Min: []float64{91, 0}, Max: []float64{92, 1}}},
		"NaN normal":      {line, face(0, nan)},
		"NaN offset":      {line, face(nan, 1)},
		"periodic normal": {ring, face(0, 1)},
		"flat normal":     {globe, face(0, 1, 1)},
	} {
		if _, err := neighbor.CountIn(c.points, c.region, nil); !errors.Is(err, tree.ErrArgument) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

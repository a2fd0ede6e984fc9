package npoint_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/tree"
)

// poisson fills the periods of a space, or 0 to 1 on its open axes.
func poisson(n, dim int, space tree.Space, seed uint64) *tree.Tree {
	p := oracle.Generate("uniform", n, dim, seed).Map(func(x float64, axis int) float64 { return x * max(1, space.Period(axis)) })
	p.Space = space
	return p.Tree(0)
}

func plainPairs(a, b *tree.Tree, edges ...float64) *npoint.PairCounts {
	return oracle.Must(npoint.Pairs(context.Background(), tree.Cross(a, b), edges, nil))
}

// nearZero allows each xi five Poisson deviations.
func nearZero(t *testing.T, name string, c *npoint.Correlation, pairs []int64) {
	t.Helper()
	for bin, n := range pairs {
		if n < 500 || !(math.Abs(c.Xi[bin]) < 5/math.Sqrt(float64(n))) {
			t.Errorf("%s: bin %d has xi %g from %d pairs", name, bin, c.Xi[bin], n)
		}
	}
}

func TestPoissonPointsAreUncorrelatedInEveryBox(t *testing.T) {
	for dim := 1; dim <= 4; dim++ {
		periods := []float64{2, 2.5, 3, 2.2}[:dim]
		for name, space := range map[string]tree.Space{"euclidean": tree.Euclidean(), "manhattan": tree.Manhattan(), "chebyshev": tree.Chebyshev()} {
			points := poisson(1500, dim, space.Periodic(periods...), 1)
			dd := plainPairs(points, points, 0, 0.7, 0.9, 1)
			nearZero(t, name, oracle.Must(npoint.PeriodicXi(dd)), dd.Counts)
			if name != "euclidean" || dim == 1 {
				continue
			}
			for r, k := range oracle.Must(npoint.RipleyK(dd)) {
				ball := []float64{2: math.Pi, 3: 4 * math.Pi / 3, 4: math.Pi * math.Pi / 2}[dim] * math.Pow(dd.Edges[r+1], float64(dim))
				if math.Abs(k/ball-1) > 0.02 {
					t.Errorf("%d-D: K(%g) is %g, and the ball %g", dim, dd.Edges[r+1], k, ball)
				}
			}
			join, edges, sight := tree.Others(points), []float64{0, 0.6, 1}, npoint.AlongAxis(1)
			grid := oracle.Must(npoint.PairsRpPi(t.Context(), join, edges, []float64{0, 0.5, 1.25}, sight, nil))
			nearZero(t, "rp, pi", oracle.Must(npoint.PeriodicXi(grid)), grid.Counts)
			grid = oracle.Must(npoint.PairsSMu(t.Context(), join, edges, []float64{0, 0.3, 0.6, 1}, sight, nil))
			nearZero(t, "s, mu", oracle.Must(npoint.PeriodicXi(grid)), grid.Counts)
		}
	}
}

func TestRandomsCancelTheEdges(t *testing.T) {
	open, edges := tree.Euclidean(), []float64{0.1, 0.15, 0.2}
	d, d2, r := poisson(1000, 3, open, 1), poisson(700, 3, open, 2), poisson(2500, 3, open, 3)
	dd, dr, rr, cross := plainPairs(d, d, edges...), plainPairs(d, r, edges...), plainPairs(r, r, edges...), plainPairs(d, d2, edges...)
	nearZero(t, "natural", oracle.Must(npoint.Natural(dd, rr)), dd.Counts)
	nearZero(t, "Landy-Szalay", oracle.Must(npoint.LandySzalay(dd, dr, rr)), dd.Counts)
	nearZero(t, "cross", oracle.Must(npoint.CrossLandySzalay(cross, dr, plainPairs(r, d2, edges...), rr)), cross.Counts)
}

func onLine(x ...float64) *tree.Tree { return oracle.Must(tree.New(x, 1, nil)) }

func TestEstimatorsOfFewPoints(t *testing.T) {
	d, e, r := onLine(0, 1, 5), onLine(1, 9), onLine(0, 1, 2, 9)
	pairs := func(a, b *tree.Tree) *npoint.PairCounts { return plainPairs(a, b, 0, 1.5, 50, 60) }
	// The first bin holds 1/3 of DD, 5/12 of DR, 2/6 of RR, 2/6 of DE and 4/8 of RE.
	for want, got := range map[float64]*npoint.Correlation{
		0:     oracle.Must(npoint.Natural(pairs(d, d), pairs(r, r))),
		-0.5:  oracle.Must(npoint.LandySzalay(pairs(d, d), pairs(d, r), pairs(r, r))),
		-0.75: oracle.Must(npoint.CrossLandySzalay(pairs(d, e), pairs(d, r), pairs(r, e), pairs(r, r))),
	} {
		if !(math.Abs(got.Xi[0]-want) < 1e-14) || !math.IsNaN(got.Xi[2]) || got.Jackknife != nil {
			t.Errorf("got %v, want %g first and NaN last", got, want)
		}
	}
}

func TestJackknifeEqualsRecounting(t *testing.T) {
	const regions = 7
	sets := []oracle.Points{oracle.Generate("uniform", 600, 3, 1), oracle.Generate("clusters", 300, 3, 2)}
	labels := oracle.Must(npoint.Partition(regions, sets[0].Tree(0), sets[1].Tree(0)))
	// estimate counts with labels, or without them and one region's points.
	estimate := func(without int) *npoint.Correlation {
		var trees [2]*tree.Tree
		var weights [2][]float64
		var spaced [2][]int
		for i, set := range sets {
			kept := oracle.Points{Dim: 3}
			for row, region := range labels[i] {
				if region != without {
					kept.Data, weights[i] = append(kept.Data, set.Row(row)...), append(weights[i], 0.1+float64(row%7)/3)
				}
				if without < 0 {
					spaced[i] = append(spaced[i], 2*region) // unused labels are no regions
				}
			}
			trees[i] = kept.Tree(0)
		}
		count := func(q, r int) *npoint.PairGrid {
			o := &npoint.PairOptions{Weights: weights[r], Regions: spaced[r]}
			if q != r {
				o.QueryWeights, o.QueryRegions = weights[q], spaced[q]
			}
			return oracle.Must(npoint.PairsSMu(t.Context(), tree.Cross(trees[q], trees[r]), []float64{0, 0.2, 0.6}, []float64{0, 0.5, 1}, npoint.Midpoint(), o))
		}
		return oracle.Must(npoint.LandySzalay(count(1, 1), count(0, 1), count(0, 0)))
	}
	got, recounts := estimate(-1), mat.NewDense(regions, 4, nil)
	if len(got.Jackknife) != regions {
		t.Fatalf("%d samples", len(got.Jackknife))
	}
	for region, xi := range got.Jackknife {
		if recounts.SetRow(region, estimate(region).Xi); !floats.EqualApprox(xi, recounts.RawRowView(region), 1e-10) {
			t.Errorf("without region %d: %v, want %v", region, xi, recounts.RawRowView(region))
		}
	}
	var want mat.SymDense
	stat.CovarianceMatrix(&want, recounts, nil)
	want.ScaleSym((regions-1.0)*(regions-1)/regions, &want)
	if !mat.EqualApprox(oracle.Must(got.Covariance()), &want, 1e-9) {
		t.Errorf("covariance %v, want %v", oracle.Must(got.Covariance()), want)
	}
	for bin, size := range oracle.Must(got.StandardErrors()) {
		if !(math.Abs(size*size/want.At(bin, bin)-1) < 1e-9) {
			t.Errorf("bin %d has error %g and variance %g", bin, size, want.At(bin, bin))
		}
	}
}

func TestPartitionIsEvenAndShared(t *testing.T) {
	for _, space := range []tree.Space{tree.Euclidean(), tree.Sphere(1)} {
		for _, n := range []int{2, 7, 100} {
			points := oracle.Generate("uniform", 30_000, 2, 1)
			points.Space = space
			few := points
			few.Data = few.Data[:200]
			labels := oracle.Must(npoint.Partition(n, points.Tree(0), few.Tree(0)))
			sizes := make([]float64, n)
			for _, region := range labels[0] {
				sizes[region]++
			}
			if slices.Max(sizes) > 1.05*slices.Min(sizes) || !slices.Equal(labels[1], labels[0][:100]) {
				t.Errorf("%d regions of sizes %v; the same points have labels %v and %v", n, sizes, labels[1], labels[0][:100])
			}
		}
	}
}

func TestPartitionTakesTies(t *testing.T) {
	for _, shape := range oracle.Shapes() {
		labels := oracle.Must(npoint.Partition(13, oracle.Generate(shape, 203, 2, 1).Tree(0)))[0]
		if len(labels) != 203 || slices.Min(labels) < 0 || slices.Max(labels) >= 13 {
			t.Errorf("%s: labels %v", shape, labels)
		}
	}
}

func TestDimensionOfSierpinskisTriangle(t *testing.T) {
	random, corners := oracle.Random(1), [][2]float64{{0, 0}, {1, 0}, {0.5, math.Sqrt(0.75)}}
	var xy []float64
	for x, y := 0.0, 0.0; len(xy) < 8000; xy = append(xy, x, y) {
		corner := corners[random.IntN(3)]
		x, y = (x+corner[0])/2, (y+corner[1])/2
	}
	points := oracle.Must(tree.New(xy, 2, nil))
	got := oracle.Must(npoint.CorrelationDimension(plainPairs(points, points, 0, 1.0/256, 1.0/128, 1.0/64, 1.0/32, 1.0/16)))
	if !(math.Abs(got-math.Log2(3)) < 0.03) {
		t.Errorf("dimension %g, want %g", got, math.Log2(3))
	}
}

// triples counts DDD, DDR, DRR and RRR.
func triples(d, r npoint.Set, matchers ...npoint.Matcher) (counts [4]*npoint.TupleCounts) {
	for i := range counts {
		counts[i] = oracle.Must(npoint.Tuples(context.Background(), []npoint.Set{d, d, d, r, r, r}[i:i+3], matchers, nil))
	}
	return counts
}

// The estimator is the mean of the product of (data - randoms) over a triangle's corners.
func TestSzapudiSzalayMatchesItsDefinition(t *testing.T) {
	const data, all = 25, 65
	points := oracle.Generate("uniform", all, 2, 1)
	d, r := oracle.Points{Data: points.Data[:2*data], Dim: 2}, oracle.Points{Data: points.Data[2*data:], Dim: 2}
	shape := npoint.Matcher{{Lo: 0, Hi: 0.3}, {Lo: 0.3, Hi: 0.5}, {Lo: 0.5, Hi: 0.7}}
	var fit, total [8]float64 // by which corners are randoms
	for i := range all * all * all {
		rows, kind := [3]int{i % all, i / all % all, i / all / all}, 0
		if rows[0] == rows[1] || rows[1] == rows[2] || rows[0] == rows[2] {
			continue
		}
		fits := 1.0
		for corner, side := range shape {
			kind = 2*kind + min(rows[corner]/data, 1)
			if length := floats.Distance(points.Row(rows[corner]), points.Row(rows[(corner+1)%3]), 2); length < side.Lo || length >= side.Hi {
				fits = 0
			}
		}
		fit[kind], total[kind] = fit[kind]+fits, total[kind]+1
	}
	floats.Div(fit[:], total[:])
	want := floats.Dot(fit[:], []float64{1, -1, -1, 1, -1, 1, 1, -1}) / fit[7]
	c := triples(npoint.Set{Tree: d.Tree(0)}, npoint.Set{Tree: r.Tree(0)}, shape, slices.Repeat(npoint.Matcher{{Lo: 5, Hi: 6}}, 3))
	if got := oracle.Must(npoint.SzapudiSzalay(c[0], c[1], c[2], c[3])); !(math.Abs(got[0]-want) < 1e-12) || !math.IsNaN(got[1]) {
		t.Errorf("zeta %v, want %g and NaN", got, want)
	}
}

func refusal[V any](_ V, err error) error { return err }

func TestEstimatorsRefuseWhatDoesNotFit(t *testing.T) {
	open, more := poisson(50, 2, tree.Euclidean(), 1), poisson(60, 2, tree.Euclidean(), 2)
	box, slab := poisson(50, 2, tree.Euclidean().Periodic(1, 2), 1), poisson(50, 2, tree.Euclidean().Periodic(1, 0), 1)
	auto := func(t *tree.Tree, edges ...float64) *npoint.PairCounts { return plainPairs(t, t, edges...) }
	dd, dr, rr := auto(open, 0, 0.5), plainPairs(open, more, 0, 0.5), auto(more, 0, 0.5)
	grid := func(axis int, pi float64) *npoint.PairGrid {
		return oracle.Must(npoint.PairsRpPi(t.Context(), tree.Others(box), []float64{0, 0.5}, []float64{0, pi}, npoint.AlongAxis(axis), nil))
	}
	oneRegion := oracle.Must(npoint.Pairs(t.Context(), tree.Others(open), dd.Edges, &npoint.PairOptions{Regions: make([]int, 50)}))
	shape := slices.Repeat(npoint.Matcher{{Lo: 0, Hi: 1}}, 3)
	c := triples(npoint.Set{Tree: open}, npoint.Set{Tree: more}, shape)
	twice := triples(npoint.Set{Tree: open}, npoint.Set{Tree: more}, shape, shape)
	for name, err := range map[string]error{
		"nil":                  refusal(npoint.LandySzalay(dd, nil, rr)),
		"zero value":           refusal(npoint.PeriodicXi(new(npoint.PairGrid))),
		"other bins":           refusal(npoint.LandySzalay(dd, dr, auto(more, 0, 0.4))),
		"rr for dr":            refusal(npoint.LandySzalay(dd, rr, dr)),
		"dr for dd":            refusal(npoint.LandySzalay(dr, dd, rr)),
		"auto as cross":        refusal(npoint.CrossLandySzalay(dd, dr, dr, rr)),
		"other space":          refusal(npoint.Natural(dd, auto(box, 0, 0.5))),
		"other sight":          refusal(npoint.Natural(grid(0, 0.5), grid(1, 0.5))),
		"one point":            refusal(npoint.Natural(auto(onLine(1), 0, 1), auto(onLine(1, 2), 0, 1))),
		"regions in one":       refusal(npoint.Natural(oneRegion, dd)),
		"one region":           refusal(npoint.Natural(oneRegion, oneRegion)),
		"no regions":           refusal(oracle.Must(npoint.Natural(dd, rr)).Covariance()),
		"open axis":            refusal(npoint.PeriodicXi(auto(slab, 0, 0.1))),
		"past half the box":    refusal(npoint.PeriodicXi(auto(box, 0, 0.51))),
		"pi past half the box": refusal(npoint.PeriodicXi(grid(0, 0.6))),
		"K without a box":      refusal(npoint.RipleyK(dd)),
		"K not from 0":         refusal(npoint.RipleyK(auto(box, 0.1, 0.2))),
		"slope of one radius":  refusal(npoint.CorrelationDimension(dd)),
		"slope with no pairs":  refusal(npoint.CorrelationDimension(auto(open, 0, 1e-9, 1))),
		"slope to infinity":    refusal(npoint.CorrelationDimension(auto(open, 0, 1, math.Inf(1)))),
		"nil triples":          refusal(npoint.SzapudiSzalay(nil, c[1], c[2], c[3])),
		"swapped triples":      refusal(npoint.SzapudiSzalay(c[0], c[2], c[1], c[3])),
		"other shapes":         refusal(npoint.SzapudiSzalay(c[0], c[1], c[2], twice[3])),
		"too many regions":     refusal(npoint.Partition(51, open)),
		"regions of no tree":   refusal(npoint.Partition(2, open, nil)),
	} {
		if !errors.Is(err, tree.ErrArgument) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

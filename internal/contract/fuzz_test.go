package contract

import (
	"math"
	"slices"
	"testing"

	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/npoint"
	"github.com/dualtree/dualtree/tree"
)

// A puzzle is a join with a size of question that suits it.
type puzzle struct {
	oracle.Case
	k      int
	radius float64 // the distance of some pair, so that the boundary is tested
}

// coordinate turns a byte into one of 32 lattice values at one of 8 scales, which gives ties and near ties.
func coordinate(b byte) float64 {
	scale := [...]struct{ offset, step float64 }{{0, 1}, {0, 0.1}, {0, -0.125}, {1, 0x1p-52}, {0, 1e-9}, {5e6, 1e-3}, {0, 1e-120}, {0, 1e120}}[b>>5]
	return scale.offset + scale.step*float64(b&31)
}

// fuzz hands check the puzzles that the fuzzer's bytes spell out.
func fuzz(f *testing.F, check func(*testing.T, puzzle)) {
	random := oracle.Random(1)
	for seed := range uint8(18) {
		data := make([]byte, 40*int(seed))
		for i := range data {
			data[i] = byte(random.IntN(32 << (seed % 4)))
		}
		f.Add(data, seed, seed, seed/2, seed, seed)
	}
	spaces := []tree.Space{tree.Euclidean(), tree.Manhattan(), tree.Chebyshev(), tree.Euclidean().Periodic(3), tree.Euclidean()}
	f.Fuzz(func(t *testing.T, data []byte, dim, space, join, k, pair uint8) {
		all := oracle.Points{Dim: 1 + int(dim%9), Space: spaces[int(space)%len(spaces)]}
		for _, b := range data[:min(len(data)/all.Dim, 300)*all.Dim] {
			all.Data = append(all.Data, coordinate(b))
		}
		few, rest, leafSize := all, all, 5*int(join/16)
		few.Data, rest.Data = all.Data[:all.Len()/3*all.Dim], all.Data[all.Len()/3*all.Dim:]
		p := puzzle{k: 1 + int(k), radius: 1}
		switch join % 3 {
		case 0:
			p.Case = oracle.Others(all, leafSize)
		case 1:
			p.Case = oracle.Cross(few, rest, leafSize)
		default:
			p.Case = oracle.All(all, leafSize)
		}
		if p.Queries.Len() > 0 {
			if hits := p.Nearest(0, 1+int(pair)); len(hits) > 0 {
				p.radius = hits[len(hits)-1].Distance
			}
		}
		check(t, p)
	})
}

func sameHits(hits []oracle.Hit, index []int, distance []float64) bool {
	return slices.EqualFunc(hits, index, func(h oracle.Hit, row int) bool { return h.Row == row }) &&
		slices.EqualFunc(hits, distance, func(h oracle.Hit, d float64) bool { return h.Distance == d })
}

func FuzzNeighbors(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		inclusive := p.k%2 == 0
		nearest := oracle.Must(neighbor.Nearest(t.Context(), p.Join, p.k, nil))
		counts := oracle.Must(neighbor.Count(t.Context(), p.Join, p.radius, &neighbor.CountOptions{Inclusive: inclusive}))
		matches := oracle.Must(neighbor.Search(t.Context(), p.Join, p.radius, &neighbor.SearchOptions{Inclusive: inclusive, Sorted: true}))
		for q := range p.Queries.Len() {
			if index, distance := nearest.Row(q); !sameHits(p.Nearest(q, p.k), index, distance) {
				t.Fatalf("query %d: nearest %v at %v, want %v", q, index, distance, p.Nearest(q, p.k))
			}
			within := len(p.Within(q, p.radius, inclusive))
			if index, distance := matches.Row(q); counts[q] != within || !sameHits(p.Nearest(q, within), index, distance) {
				t.Fatalf("query %d: counted %d and found %v within %g, want %v", q, counts[q], index, p.radius, p.Nearest(q, within))
			}
		}
	})
}

func FuzzPairs(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		if p.Queries.Len() < 2 || p.radius == 0 || p.Join.Queries() == p.Join.References() && !p.Join.SkipsSelf() {
			return
		}
		var bins [2]int64
		closest, farthest, hausdorff := math.Inf(1), 0.0, 0.0
		for q := range p.Queries.Len() {
			hits := p.Nearest(q, p.References.Len())
			closest, farthest, hausdorff = min(closest, hits[0].Distance), max(farthest, hits[len(hits)-1].Distance), max(hausdorff, hits[0].Distance)
			for _, h := range hits {
				switch {
				case p.Join.SkipsSelf() && h.Row < q:
				case h.Distance < p.radius:
					bins[0]++
				case h.Distance < 2*p.radius:
					bins[1]++
				}
			}
		}
		if got := oracle.Must(npoint.Pairs(t.Context(), p.Join, []float64{0, p.radius, 2 * p.radius}, nil)).Counts; !slices.Equal(got, bins[:]) {
			t.Errorf("bins of %g hold %v, want %v", p.radius, got, bins)
		}
		got := [...]float64{
			oracle.Must(neighbor.ClosestPair(t.Context(), p.Join, nil)).Distance,
			oracle.Must(neighbor.FarthestPair(t.Context(), p.Join, nil)).Distance,
			oracle.Must(neighbor.DirectedHausdorff(t.Context(), p.Join, nil)).Distance,
		}
		if want := [...]float64{closest, farthest, hausdorff}; got != want {
			t.Errorf("closest, farthest and Hausdorff are %v, want %v", got, want)
		}
	})
}

func FuzzSums(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		if !p.References.Space.Squares() || p.radius < 1e-140 {
			return
		}
		h, eps := p.radius, math.Pow10(-1-p.k%10)
		weights := make([]float64, p.References.Len())
		for i := range weights {
			weights[i] = float64(i*p.k%7 - 2)
		}
		for _, c := range []struct {
			kernel kernel.Kernel
			plain  func(squared float64) float64
		}{
			{gauss.Kernel(h), func(s float64) float64 { return math.Exp(-s / (2 * h * h)) }},
			{kernel.Epanechnikov(h), func(s float64) float64 { return max(0, 1-s/(h*h)) }},
		} {
			for q, got := range oracle.Must(kernel.Sum(t.Context(), p.Join, c.kernel, eps, &kernel.Options{Weights: weights})) {
				if want := p.Sums(q, c.plain, weights, 1)[0]; !want.Admits(got, eps) {
					t.Fatalf("%T, query %d, h %g, eps %g: got %g, want %+v", c.kernel, q, h, eps, got, want)
				}
			}
		}
	})
}

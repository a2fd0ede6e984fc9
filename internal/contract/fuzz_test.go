package contract

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/dualtree/dualtree/classify"
	"github.com/dualtree/dualtree/gauss"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/laplace"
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

// weights have both signs, and some are 0.
func (p puzzle) weights() []float64 {
	weights := make([]float64, p.References.Len())
	for i := range weights {
		weights[i] = float64(i*p.k%7 - 2)
	}
	return weights
}

// labels come in runs, so that some nodes are of one class.
func (p puzzle) labels() []int {
	labels := make([]int, p.References.Len())
	for i := range labels {
		labels[i] = i / (1 + p.k%40) % classes
	}
	return labels
}

const classes = 3

// distances returns the distance between each two of the first n references, and their tree.
func (p puzzle) distances(n int) ([][]float64, *tree.Tree) {
	points := p.References
	points.Data = points.Data[:min(n, points.Len())*points.Dim]
	c, rows := oracle.All(points, p.k%20), make([][]float64, points.Len())
	for i := range rows {
		for _, squared := range c.Pairs(i) {
			rows[i] = append(rows[i], points.Space.Distance(squared))
		}
	}
	return rows, c.Join.References()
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
		weights := p.weights()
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

// Every minimum spanning tree has the same lengths, so Prim's algorithm may break ties its own way.
func FuzzSpanningTree(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		distance, points := p.distances(300)
		n := len(distance)
		if n == 0 {
			return
		}
		core, cores := min(p.k%4, n-1), make([]float64, n)
		for i, row := range distance {
			cores[i] = slices.Sorted(slices.Values(row))[core]
		}
		length := func(i, j int) float64 { return max(distance[i][j], cores[i], cores[j]) }
		var want []float64
		outside := make([]oracle.Hit, n)
		for i := range outside {
			outside[i] = oracle.Hit{Row: i, Distance: math.Inf(1)}
		}
		for len(outside) > 1 {
			joined := outside[0].Row
			outside = outside[1:]
			for i, h := range outside {
				outside[i].Distance = min(h.Distance, length(joined, h.Row))
			}
			slices.SortFunc(outside, func(a, b oracle.Hit) int { return cmp.Compare(a.Distance, b.Distance) })
			want = append(want, outside[0].Distance)
		}
		slices.Sort(want)

		edges := oracle.Must(neighbor.SpanningTree(t.Context(), points, &neighbor.SpanningOptions{Core: core}))
		if !slices.Equal(edges.Length, want) {
			t.Fatalf("core %d: lengths %v, want %v", core, edges.Length, want)
		}
		graph := simple.NewUndirectedGraph()
		for e, from := range edges.From {
			if graph.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(edges.To[e])}); edges.Length[e] != length(from, edges.To[e]) {
				t.Fatalf("core %d: rows %d and %d are not %g apart", core, from, edges.To[e], edges.Length[e])
			}
		}
		if n > 1 && len(topo.ConnectedComponents(graph)[0]) != n {
			t.Fatalf("core %d: the edges do not join all points", core)
		}
	})
}

func FuzzTuples(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		if p.radius == 0 {
			return
		}
		slots := 3 + p.k%2
		distance, points := p.distances([]int{3: 60, 4: 24}[slots])
		sides := []npoint.Side{{Hi: p.radius}, {Lo: p.radius, Hi: 2 * p.radius}, {Lo: p.radius / 2, Hi: math.Inf(1)}, {Hi: 2 * p.radius}}
		corners, matcher := combin.Combinations(slots, 2), npoint.Matcher{}
		for i := range corners {
			matcher = append(matcher, sides[p.k>>(i+1)%len(sides)])
		}
		want, orders := int64(0), combin.Permutations(slots, slots)
		for sets := combin.NewCombinationGenerator(max(len(distance), slots), slots); len(distance) >= slots && sets.Next(); {
			set := sets.Combination(nil)
			if slices.ContainsFunc(orders, func(order []int) bool {
				return slices.EqualFunc(corners, matcher, func(c []int, s npoint.Side) bool {
					d := distance[set[order[c[0]]]][set[order[c[1]]]]
					return s.Lo <= d && d < s.Hi
				})
			}) {
				want++
			}
		}
		if got := oracle.Must(npoint.Tuples(t.Context(), []npoint.Set{{Tree: points}}, []npoint.Matcher{matcher}, nil)).Counts[0]; got.Int64() != want {
			t.Errorf("%v: got %v, want %d", matcher, got, want)
		}
	})
}

func FuzzPotential(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		if p.References.Dim > 3 || !p.References.Space.Equal(tree.Euclidean()) {
			return
		}
		eps, weights := math.Pow10(-1-p.k%10), p.weights()
		inverse := func(squared float64) float64 {
			if squared == 0 {
				return 0
			}
			return 1 / math.Sqrt(squared)
		}
		for q, got := range oracle.Must(laplace.Sum(t.Context(), p.Join, eps, &laplace.Options{Weights: weights, Gradient: p.k%3 == 0})).Potential {
			if want := p.Sums(q, inverse, weights, 1)[0]; !want.Admits(got, eps) {
				t.Fatalf("query %d, eps %g: got %g, want %+v", q, eps, got, want)
			}
		}
	})
}

func FuzzVotes(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		if p.References.Len() < 2 {
			return
		}
		labels := p.labels()
		for q, got := range oracle.Must(classify.Nearest(t.Context(), p.Join, labels, p.k, nil)) {
			var votes [classes]int
			hits := p.Nearest(q, p.k)
			for _, h := range hits {
				votes[labels[h.Row]]++
			}
			first := slices.IndexFunc(hits, func(h oracle.Hit) bool { return votes[labels[h.Row]] == slices.Max(votes[:]) })
			if want := labels[hits[first].Row]; got != want {
				t.Fatalf("query %d, k %d: got %d, want %d of %v", q, p.k, got, want, votes)
			}
		}
	})
}

// With the classes' frequencies as priors, a class's score is its sum of K.
func FuzzDiscriminant(f *testing.F) {
	fuzz(f, func(t *testing.T, p puzzle) {
		if p.References.Len() < 2 || !p.References.Space.Squares() || p.radius < 1e-140 {
			return
		}
		labels, h := p.labels(), p.radius
		model := oracle.Must(classify.NewDiscriminant(p.Join.References(), labels, h, nil))
		for q, got := range oracle.Must(model.Predict(t.Context(), p.Join, nil)) {
			var scores [classes]float64
			nearest := p.Nearest(q, 1)[0].Squared
			for row, squared := range p.Pairs(q) {
				scores[labels[row]] += math.Exp((nearest - squared) / (2 * h * h))
			}
			blur := 1e-11 + 1e-14*nearest/(h*h) // far out, an ulp of a distance is much of K
			if scores[got] < slices.Max(scores[:])*(1-blur) {
				t.Fatalf("query %d, h %g: got %d of %v", q, h, got, scores)
			}
		}
	})
}

package neighbor_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func TestBlockedSearchIsExact(t *testing.T) {
	const n, dim, k = 700, 33, 5
	uniform := oracle.Generate("uniform", n, dim, 1)
	outlier := uniform.Map(func(x float64, _ int) float64 { return x })
	outlier.Data[dim] = 1e12 // leaves float32 unable to tell the others apart
	// Other metrics are slow in plain Go, and stop pruning in smaller sets.
	in := func(space tree.Space, shape string, unit float64) oracle.Points {
		p := oracle.Generate(shape, 270, 20, 3).Map(func(x float64, _ int) float64 { return x * unit })
		p.Space = space
		return p
	}
	for name, points := range map[string]oracle.Points{
		"manhattan": in(tree.Manhattan(), "uniform", 1e149), "periodic": in(tree.Euclidean().Periodic(1), "uniform", 1),
		"ties":    in(tree.Chebyshev().Periodic(1), "lattice", 1),
		"uniform": uniform, "outlier": outlier, "lattice": oracle.Generate("lattice", n, dim, 2),
		"offset": uniform.Map(func(x float64, _ int) float64 { return x + 5e6 }),
		"tiny":   uniform.Map(func(x float64, _ int) float64 { return x * 1e-149 }),
		"huge":   uniform.Map(func(x float64, _ int) float64 { return x * 1e149 }),
	} {
		c, n := oracle.Others(points, 0), points.Len()
		radius := c.Nearest(0, k)[k-1].Distance // which some pairs are at exactly
		oracle.EachISA(func(isa cpu.ISA) {
			var work [4]traverse.Stats
			run := func(i int) traverse.Run { return traverse.Run{Stats: &work[i]} }
			near := oracle.Must(neighbor.Nearest(t.Context(), c.Join, k, &neighbor.NearestOptions{Run: run(0)}))
			far := oracle.Must(neighbor.Farthest(t.Context(), c.Join, k, &neighbor.FarthestOptions{Run: run(1)}))
			within := oracle.Must(neighbor.Search(t.Context(), c.Join, radius, &neighbor.SearchOptions{Run: run(2), Sorted: true, Inclusive: true}))
			counts := oracle.Must(neighbor.Counts(t.Context(), c.Join, []float64{radius, 0.95 * radius}, &neighbor.CountOptions{Run: run(3)}))
			if (name == "uniform" || name == "manhattan" || name == "periodic") && slices.ContainsFunc(work[:], func(s traverse.Stats) bool { return s.Scores > int64(n) }) {
				t.Errorf("%v: %+v is not the work of blocked searches", isa, work)
			}
			for _, query := range append(c.Sample(30), 0) {
				all := c.Nearest(query, n-1)
				under := func(r float64) (count int) {
					for count < len(all) && all[count].Distance < r {
						count++
					}
					return count
				}
				check := func(problem string, row func(int) ([]int, []float64), want []oracle.Hit) {
					rows, distances := row(query)
					if !slices.EqualFunc(rows, want, func(r int, w oracle.Hit) bool { return r == w.Row }) ||
						!slices.EqualFunc(distances, want, func(d float64, w oracle.Hit) bool { return d == w.Distance }) {
						t.Fatalf("%s, %v, %s, query %d: got %v at %v, want %v", name, isa, problem, query, rows, distances, want)
					}
				}
				check("nearest", near.Row, all[:k])
				check("search", within.Row, all[:under(math.Nextafter(radius, math.Inf(1)))])
				if got, want := counts[2*query:][:2], []int{under(radius), under(0.95 * radius)}; !slices.Equal(got, want) {
					t.Fatalf("%s, %v, query %d: counted %v, want %v", name, isa, query, got, want)
				}
				// The one-point searches skim, and count the point itself.
				p := points.Row(query)
				if got := oracle.Must(neighbor.NearestTo(nil, c.Join.References(), p, k+1, nil)); !slices.Equal(got[1:], neighbors(all[:k])) {
					t.Fatalf("%s, %v, query %d alone: got %v, want %v", name, isa, query, got[1:], all[:k])
				}
				if got := oracle.Must(neighbor.CountTo(c.Join.References(), p, radius, nil)); got != under(radius)+1 {
					t.Fatalf("%s, %v, query %d alone: counted %d, want %d", name, isa, query, got, under(radius)+1)
				}
				slices.SortStableFunc(all, func(a, b oracle.Hit) int { return cmp.Compare(b.Distance, a.Distance) })
				check("farthest", far.Row, all[:k])
				if got := oracle.Must(neighbor.FarthestTo(nil, c.Join.References(), p, k, nil)); !slices.Equal(got, neighbors(all[:k])) {
					t.Fatalf("%s, %v, query %d alone: got %v, want %v", name, isa, query, got, all[:k])
				}
			}
			least := math.Inf(1)
			for query := range n {
				least = min(least, near.Distance[query*k])
			}
			if pair := oracle.Must(neighbor.ClosestPair(t.Context(), c.Join, nil)); pair.Distance != least {
				t.Errorf("%s, %v: the closest pair is %v, want %v", name, isa, pair, least)
			}
		})
	}
}

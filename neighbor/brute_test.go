package neighbor_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
)

func neighbors(hits []oracle.Hit) (list []neighbor.Neighbor) {
	for _, h := range hits {
		list = append(list, neighbor.Neighbor{Index: h.Row, Distance: h.Distance})
	}
	return list
}

func row(nn *neighbor.Neighbors, query int) (list []neighbor.Neighbor) {
	index, distance := nn.Row(query)
	for i := range index {
		list = append(list, neighbor.Neighbor{Index: index[i], Distance: distance[i]})
	}
	return list
}

// everywhere returns the one answer that all instruction sets and worker counts must give.
func everywhere[V any](t oracle.T, solve func(traverse.Run) (V, error)) V {
	t.Helper()
	want := oracle.Must(solve(traverse.Run{Workers: 1}))
	oracle.EachISA(func(isa cpu.ISA) {
		workers := 2 + int(isa)
		if !reflect.DeepEqual(oracle.Must(solve(traverse.Run{Workers: workers})), want) {
			t.Fatalf("the answer changes on %v with %d workers", isa, workers)
		}
	})
	return want
}

func checkNearest(t oracle.T, c oracle.Case, nn *neighbor.Neighbors, k, sample int) {
	t.Helper()
	if n := c.Queries.Len(); nn.K != k || nn.Len() != n || len(nn.Index) != n*k || len(nn.Distance) != n*k {
		t.Fatalf("got %d rows of %d, want %d of %d", nn.Len(), nn.K, n, k)
	}
	for _, q := range c.Sample(sample) {
		want := neighbors(c.Nearest(q, k))
		if got := row(nn, q); !slices.Equal(got, want) {
			t.Fatalf("query %d: got %v, want %v", q, got, want)
		}
		for i := q*k + len(want); i < (q+1)*k; i++ {
			if nn.Index[i] != -1 || !math.IsInf(nn.Distance[i], 1) {
				t.Fatalf("query %d is filled with %d at %g", q, nn.Index[i], nn.Distance[i])
			}
		}
		if c.Join.SkipsSelf() {
			continue
		}
		if got := oracle.Must(neighbor.NearestTo(nil, c.Join.References(), c.Queries.Row(q), k, nil)); !slices.Equal(got, want) {
			t.Fatalf("query %d alone: got %v, want %v", q, got, want)
		}
	}
}

func checkCounts(t oracle.T, c oracle.Case, counts []int, radius float64, inclusive bool, sample int) {
	t.Helper()
	if len(counts) != c.Queries.Len() {
		t.Fatalf("got %d counts, want %d", len(counts), c.Queries.Len())
	}
	for _, q := range c.Sample(sample) {
		want := len(c.Within(q, radius, inclusive))
		if counts[q] != want {
			t.Fatalf("query %d, radius %v: got %d, want %d", q, radius, counts[q], want)
		}
		if c.Join.SkipsSelf() {
			continue
		}
		opts := &neighbor.CountOptions{Inclusive: inclusive}
		if got := oracle.Must(neighbor.CountTo(c.Join.References(), c.Queries.Row(q), radius, opts)); got != want {
			t.Fatalf("query %d alone, radius %v: got %d, want %d", q, radius, got, want)
		}
	}
}

func TestNearestMatchesBruteForce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		k := oracle.Pick(t, "k", 10, 1, 2, 3, 8, 17, 70, 300)
		c := oracle.DrawCase(t, min(oracle.Scale(1500), 120_000/k))
		nn := everywhere(t, func(run traverse.Run) (*neighbor.Neighbors, error) {
			return neighbor.Nearest(t.Context(), c.Join, k, &neighbor.NearestOptions{Run: run})
		})
		checkNearest(t, c, nn, k, 40)
	})
}

func TestCountMatchesBruteForce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		c, inclusive := oracle.DrawCase(t, oracle.Scale(1500)), rapid.Bool().Draw(t, "inclusive")
		radius := c.DrawPair(t).Distance * oracle.Pick(t, "factor", 1, 1, 1.3, 0, 1e170)
		counts := everywhere(t, func(run traverse.Run) ([]int, error) {
			return neighbor.Count(t.Context(), c.Join, radius, &neighbor.CountOptions{Run: run, Inclusive: inclusive})
		})
		checkCounts(t, c, counts, radius, inclusive, 60)
	})
}

func TestDeepTrees(t *testing.T) {
	for _, shape := range oracle.Shapes() {
		t.Run(shape, func(t *testing.T) {
			c := oracle.Others(oracle.Generate(shape, oracle.Scale(33_001), 3, 1), 0)
			checkNearest(t, c, oracle.Must(neighbor.Nearest(t.Context(), c.Join, 5, nil)), 5, 4)
			checkCounts(t, c, oracle.Must(neighbor.Count(t.Context(), c.Join, 0.01, nil)), 0.01, false, 4)
		})
	}
}

func TestLargeK(t *testing.T) {
	const n = 5000
	for _, shape := range []string{"uniform", "lattice"} {
		c := oracle.Cross(oracle.Generate(shape, 6, 2, 1), oracle.Generate(shape, n, 2, 2), 0)
		for _, k := range []int{256, 257, 4097, n, n + 1} {
			t.Run(fmt.Sprint(shape, k), func(t *testing.T) {
				checkNearest(t, c, oracle.Must(neighbor.Nearest(t.Context(), c.Join, k, nil)), k, 2)
			})
		}
	}
}

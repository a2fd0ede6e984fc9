package neighbor_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// checkMatches compares one query's matches with brute force's.
func checkMatches(t oracle.T, c oracle.Case, query int, got []neighbor.Neighbor, radius float64, o neighbor.SearchOptions) {
	t.Helper()
	want := c.Within(query, radius, o.Inclusive)
	if o.Sorted {
		want = c.Nearest(query, len(want))
	} else {
		slices.SortFunc(got, func(a, b neighbor.Neighbor) int { return a.Index - b.Index })
	}
	if !slices.Equal(got, neighbors(want)) {
		t.Fatalf("query %d, radius %v: got %v, want %v", query, radius, got, want)
	}
}

func matchesOf(m *neighbor.Matches, query int) (list []neighbor.Neighbor) {
	index, distance := m.Row(query)
	for i := range index {
		list = append(list, neighbor.Neighbor{Index: index[i], Distance: distance[i]})
	}
	return list
}

func drawRadii(t *rapid.T, c oracle.Case, n int) []float64 {
	choices := []float64{0, c.DrawPair(t).Distance, c.DrawPair(t).Distance, 0.7 * c.DrawPair(t).Distance}
	radii, r := make([]float64, n), oracle.Random(rapid.Uint64().Draw(t, "radius seed"))
	for i := range radii {
		radii[i] = choices[r.IntN(len(choices))] * []float64{1, 1, r.Float64()}[r.IntN(3)]
	}
	return radii
}

func TestSearchMatchesBruteForce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		c := oracle.DrawCase(t, oracle.Scale(300))
		o := neighbor.SearchOptions{Inclusive: rapid.Bool().Draw(t, "inclusive"), Sorted: oracle.Pick(t, "sorted", false, true, false)}
		radius := c.DrawPair(t).Distance * oracle.Pick(t, "factor", 1, 1, 1.3, 0, 1e170)
		if rapid.Bool().Draw(t, "own radii") {
			radius, o.Radii = 0, drawRadii(t, c, c.Queries.Len())
		}
		found := everywhere(t, func(run traverse.Run) (*neighbor.Matches, error) {
			o.Run = run
			return neighbor.Search(t.Context(), c.Join, radius, &o)
		})
		counts := oracle.Must(neighbor.Count(t.Context(), c.Join, radius, &neighbor.CountOptions{Inclusive: o.Inclusive, Radii: o.Radii}))
		if found.Len() != c.Queries.Len() || found.Offset[found.Len()] != len(found.Index) {
			t.Fatalf("%d queries gave offsets %v for %d matches", c.Queries.Len(), found.Offset, len(found.Index))
		}
		for _, q := range c.Sample(20) {
			own, got := radius, matchesOf(found, q)
			if o.Radii != nil {
				own = o.Radii[q]
			}
			if checkMatches(t, c, q, got, own, o); counts[q] != len(got) {
				t.Fatalf("query %d: counted %d, and found %d", q, counts[q], len(got))
			}
			if !c.Join.SkipsSelf() {
				alone := neighbor.SearchOptions{Inclusive: o.Inclusive, Sorted: o.Sorted}
				checkMatches(t, c, q, oracle.Must(neighbor.SearchTo(nil, c.Join.References(), c.Queries.Row(q), own, &alone)), own, o)
			}
		}

		next := 0
		o.MaxBytes = oracle.Pick[int64](t, "round", 0, 1, 20_000)
		err := neighbor.Stream(t.Context(), c.Join, radius, func(q int, index []int, distance []float64) error {
			if wantIndex, wantDistance := found.Row(next); q != next || !slices.Equal(index, wantIndex) || !slices.Equal(distance, wantDistance) {
				t.Fatalf("streamed %v for query %d, want %v for %d", index, q, wantIndex, next)
			}
			next++
			return nil
		}, &o)
		if err != nil || next != found.Len() {
			t.Fatalf("the stream ended with %v after %d of %d queries", err, next, found.Len())
		}
	})
}

func TestSearchWithLongRuns(t *testing.T) {
	for _, shape := range []string{"uniform", "lattice"} {
		c := oracle.Cross(oracle.Generate(shape, 9, 2, 1), oracle.Generate(shape, 33_001, 2, 2), 0)
		for _, o := range []neighbor.SearchOptions{{}, {Sorted: true}} {
			found := oracle.Must(neighbor.Search(t.Context(), c.Join, 0.5, &o))
			for _, q := range c.Sample(3) {
				checkMatches(t, c, q, matchesOf(found, q), 0.5, o)
			}
		}
	}
}

func TestCountsMatchBruteForce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		c, inclusive := oracle.DrawCase(t, oracle.Scale(700)), rapid.Bool().Draw(t, "inclusive")
		radii := drawRadii(t, c, oracle.Pick(t, "radii", 4, 1, 2, 3, 12))
		counts := everywhere(t, func(run traverse.Run) ([]int, error) {
			return neighbor.Counts(t.Context(), c.Join, radii, &neighbor.CountOptions{Run: run, Inclusive: inclusive})
		})
		for _, q := range c.Sample(15) {
			for j, radius := range radii {
				if got, want := counts[q*len(radii)+j], len(c.Within(q, radius, inclusive)); got != want {
					t.Fatalf("query %d, radius %v: got %d, want %d", q, radius, got, want)
				}
			}
		}
	})
}

func TestRangesOverIdenticalPointsTakeLinearWork(t *testing.T) {
	const n = 50_000
	join := tree.Others(oracle.Generate("identical", n, 3, 1).Tree(0))
	var stats traverse.Stats
	run := traverse.Run{Stats: &stats}
	counts := oracle.Must(neighbor.Counts(t.Context(), join, []float64{0, 1, 2}, &neighbor.CountOptions{Run: run}))
	found := oracle.Must(neighbor.Search(t.Context(), join, 0, &neighbor.SearchOptions{Run: run}))
	_, err := neighbor.Search(t.Context(), join, 1, &neighbor.SearchOptions{Run: run})
	if !slices.Equal(counts[:3], []int{0, n - 1, n - 1}) || len(found.Index) != 0 || !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("got counts %v, %d matches and %v", counts[:3], len(found.Index), err)
	}
	if stats.Pairs+stats.Scores > 50*n {
		t.Errorf("%d points took %+v", n, stats)
	}
}

func TestSearchErrors(t *testing.T) {
	ctx, points := t.Context(), build(1, 0, 1, 2)
	join, own := tree.All(points), []float64{1, 1, 1}
	for name, err := range map[string]error{
		"no join":          errorOf(neighbor.Search(ctx, tree.Join{}, 1, nil)),
		"NaN radius":       errorOf(neighbor.Search(ctx, join, math.NaN(), nil)),
		"radius and radii": errorOf(neighbor.Search(ctx, join, 1, &neighbor.SearchOptions{Radii: own})),
		"too few radii":    errorOf(neighbor.Count(ctx, join, 0, &neighbor.CountOptions{Radii: own[1:]})),
		"radii for one":    errorOf(neighbor.SearchTo(nil, points, []float64{0}, 0, &neighbor.SearchOptions{Radii: own})),
		"no tree":          errorOf(neighbor.SearchTo(nil, nil, []float64{0}, 1, nil)),
		"no radii":         errorOf(neighbor.Counts(ctx, join, nil, nil)),
		"negative radius":  errorOf(neighbor.Counts(ctx, join, []float64{1, -1}, nil)),
		"both radii":       errorOf(neighbor.Counts(ctx, join, own, &neighbor.CountOptions{Radii: own})),
		"no yield":         neighbor.Stream(ctx, join, 1, nil, nil),
	} {
		if !errors.Is(err, tree.ErrArgument) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := neighbor.Search(ctx, join, 0, &neighbor.SearchOptions{Radii: []float64{1, 1, math.Inf(1)}})
	if bad, ok := errors.AsType[*tree.RowError](err); !ok || bad.Row != 2 {
		t.Errorf("an infinite radius in row 2 gave %v", err)
	}
	if _, err := neighbor.Search(ctx, join, 9, &neighbor.SearchOptions{MaxBytes: 9*16 - 1}); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("a result over the limit gave %v", err)
	}
	calls, enough := 0, errors.New("enough")
	if err := neighbor.Stream(ctx, join, 1, func(int, []int, []float64) error { calls++; return enough }, nil); !errors.Is(err, enough) || calls != 1 {
		t.Errorf("the stream ended with %v after %d calls", err, calls)
	}
}

func TestRangeRuns(t *testing.T) {
	join := tree.Others(oracle.Generate("uniform", 20_000, 2, 1).Tree(0))
	oracle.CheckRun(t, join, func(ctx context.Context, join tree.Join, run traverse.Run) error {
		return errorOf(neighbor.Search(ctx, join, 0.01, &neighbor.SearchOptions{Run: run}))
	})
	oracle.CheckRun(t, join, func(ctx context.Context, join tree.Join, run traverse.Run) error {
		return neighbor.Stream(ctx, join, 0.01, func(int, []int, []float64) error { return nil }, &neighbor.SearchOptions{Run: run, MaxBytes: 1 << 19})
	})
	oracle.CheckRun(t, join, func(ctx context.Context, join tree.Join, run traverse.Run) error {
		return errorOf(neighbor.Counts(ctx, join, []float64{0.01, 0.02, 0.005}, &neighbor.CountOptions{Run: run}))
	})
}

func TestSearchReusesItsResult(t *testing.T) {
	join, into := tree.Others(oracle.Generate("uniform", 500, 2, 1).Tree(0)), new(neighbor.Matches)
	for _, radius := range []float64{0.2, 0.05, 0.3} {
		got := oracle.Must(neighbor.Search(t.Context(), join, radius, &neighbor.SearchOptions{Into: into}))
		if got != into || !reflect.DeepEqual(got, oracle.Must(neighbor.Search(t.Context(), join, radius, nil))) {
			t.Errorf("radius %v: the reused result differs from a new one", radius)
		}
	}
}

func TestRangeMemory(t *testing.T) {
	points := oracle.Generate("uniform", 2000, 2, 1).Tree(0)
	p, sorted := []float64{0.5, 0.5}, &neighbor.SearchOptions{Sorted: true}
	region := neighbor.Region{Min: []float64{0, 0}, Max: p, HalfSpaces: []neighbor.HalfSpace{{Normal: p, Offset: 0.3}}}
	var hits []neighbor.Neighbor
	var rows []int
	if bytes := oracle.Allocated(t, func() {
		hits = oracle.Must(neighbor.SearchTo(hits[:0], points, p, 0.3, sorted))
		rows = oracle.Must(neighbor.SearchIn(rows[:0], points, region, nil))
		oracle.Must(neighbor.CountIn(points, region, nil))
	}); bytes != 0 {
		t.Errorf("single questions allocated %d bytes", bytes)
	}
	if bytes := oracle.Allocated(t, func() { // all the matches take 64 MB
		opts := &neighbor.SearchOptions{MaxBytes: 1 << 20}
		oracle.Must(0, neighbor.Stream(t.Context(), tree.All(points), 9, func(int, []int, []float64) error { return nil }, opts))
	}); bytes > 4<<20 {
		t.Errorf("a stream in rounds of 1 MiB allocated %d bytes", bytes)
	}
}

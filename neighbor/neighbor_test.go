package neighbor_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

func build(dim int, data ...float64) *tree.Tree { return oracle.Must(tree.New(data, dim, nil)) }

func errorOf[V any](_ V, err error) error { return err }

// batches are the calls that take a traverse.Run.
var batches = map[string]func(context.Context, tree.Join, traverse.Run) error{
	"Nearest": func(ctx context.Context, join tree.Join, run traverse.Run) error {
		return errorOf(neighbor.Nearest(ctx, join, 3, &neighbor.NearestOptions{Run: run}))
	},
	"Count": func(ctx context.Context, join tree.Join, run traverse.Run) error {
		return errorOf(neighbor.Count(ctx, join, 0.001, &neighbor.CountOptions{Run: run}))
	},
}

func TestBoundary(t *testing.T) {
	for _, c := range []struct {
		x, y, radius float64
		inclusive    bool
		want         int
	}{{0, 0, 5, false, 0}, {0, 0, 5, true, 1}, {3, 4, 0, false, 0}, {3, 4, 0, true, 1}} {
		opts := &neighbor.CountOptions{Inclusive: c.inclusive}
		if got := oracle.Must(neighbor.Count(t.Context(), tree.Cross(build(2, c.x, c.y), build(2, 3, 4)), c.radius, opts)); got[0] != c.want {
			t.Errorf("%+v: got %d", c, got[0])
		}
	}
}

func TestManyDuplicatesKeepTheLowestRows(t *testing.T) {
	n := oracle.Scale(200_000)
	nn := oracle.Must(neighbor.Nearest(t.Context(), tree.Others(oracle.Generate("two values", n, 1, 0).Tree(0)), 3, nil))
	for query, want := range map[int][]int{0: {1, 2, 3}, 2: {0, 1, 3}, n - 1: {n / 2, n/2 + 1, n/2 + 2}} {
		if index, distance := nn.Row(query); !slices.Equal(index, want) || slices.Max(distance) != 0 {
			t.Errorf("row %d: got %v at %v, want %v at 0", query, index, distance, want)
		}
	}
}

// checkWork limits the point and node tests that each batch call makes for a query.
func checkWork(t *testing.T, join tree.Join, limit int64) {
	t.Helper()
	for name, batch := range batches {
		var stats traverse.Stats
		if err := batch(t.Context(), join, traverse.Run{Stats: &stats}); err != nil {
			t.Fatal(err)
		}
		if each := (stats.Pairs + stats.Scores) / int64(join.Queries().Len()); stats.Scores == 0 || each > limit {
			t.Errorf("%s: %d tests a query, want up to %d: %+v", name, each, limit, stats)
		}
	}
}

func TestNoShapeMakesMuchWork(t *testing.T) {
	for _, shape := range oracle.Shapes() {
		t.Run(shape, func(t *testing.T) {
			checkWork(t, tree.Others(oracle.Generate(shape, oracle.Scale(40_000), 2, 1).Tree(0)), 400)
		})
	}
}

// Seen from a distance, a line or a cluster is all at nearly one distance.
func TestQueriesOffTheDataStillPrune(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large sets")
	}
	const n = 40_000
	queries := oracle.Generate("uniform", 1000, 2, 2).Tree(0)
	for _, shape := range []string{"one axis", "clusters", "identical"} {
		t.Run(shape, func(t *testing.T) {
			checkWork(t, tree.Cross(queries, oracle.Generate(shape, n, 2, 1).Tree(0)), 600)
		})
	}
}

func TestCountTakesEnclosedNodesWhole(t *testing.T) {
	var stats traverse.Stats
	join := tree.All(oracle.Generate("uniform", 2000, 3, 1).Tree(0))
	counts := oracle.Must(neighbor.Count(t.Context(), join, 2, &neighbor.CountOptions{Run: traverse.Run{Stats: &stats}}))
	if slices.Min(counts) != 2000 || stats.Pairs != 0 || stats.Prunes == 0 {
		t.Errorf("least count %d with %+v; want 2000 with no pairs", slices.Min(counts), stats)
	}
}

func TestErrors(t *testing.T) {
	ctx, plane, p := t.Context(), build(2, 0, 0, 1, 1), []float64{0, 0}
	all, many := tree.All(plane), tree.All(build(1, make([]float64, 1<<14)...))
	for i, c := range []struct {
		got, want error
		names     string
	}{
		{errorOf(neighbor.Nearest(ctx, all, 0, nil)), tree.ErrArgument, "k"},
		{errorOf(neighbor.Nearest(ctx, tree.Join{}, 1, nil)), tree.ErrArgument, "tree"},
		{errorOf(neighbor.Nearest(ctx, tree.Cross(build(1, 0), plane), 1, nil)), tree.ErrArgument, "coordinates"},
		{errorOf(neighbor.Nearest(ctx, all, math.MaxInt, nil)), tree.ErrTooLarge, "bytes"},
		{errorOf(neighbor.Nearest(ctx, many, 1<<18, nil)), tree.ErrTooLarge, "bytes"},
		{errorOf(neighbor.Nearest(ctx, all, 2, &neighbor.NearestOptions{MaxBytes: 10})), tree.ErrTooLarge, "bytes"},
		{errorOf(neighbor.NearestTo(nil, plane, p, -1, nil)), tree.ErrArgument, "k"},
		{errorOf(neighbor.NearestTo(nil, nil, p, 1, nil)), tree.ErrArgument, "tree"},
		{errorOf(neighbor.NearestTo(nil, plane, p[:1], 1, nil)), tree.ErrPoint, "coordinates"},
		{errorOf(neighbor.NearestTo(nil, plane, []float64{0, math.NaN()}, 1, nil)), tree.ErrPoint, "coordinate 1"},
		{errorOf(neighbor.Count(ctx, tree.All(nil), 1, nil)), tree.ErrArgument, "tree"},
		{errorOf(neighbor.Count(ctx, all, -1, nil)), tree.ErrArgument, "radius"},
		{errorOf(neighbor.Count(ctx, all, math.NaN(), nil)), tree.ErrArgument, "radius"},
		{errorOf(neighbor.CountTo(plane, p, math.Inf(1), nil)), tree.ErrArgument, "radius"},
		{errorOf(neighbor.CountTo(nil, p, 1, nil)), tree.ErrArgument, "tree"},
		{errorOf(neighbor.CountTo(plane, []float64{math.Inf(-1), 0}, 1, nil)), tree.ErrPoint, "coordinate 0"},
	} {
		if !errors.Is(c.got, c.want) || !strings.Contains(c.got.Error(), c.names) {
			t.Errorf("case %d: got %v, want %v naming %q", i, c.got, c.want, c.names)
		}
	}
}

func TestRun(t *testing.T) {
	join := tree.Others(oracle.Generate("uniform", 6000, 2, 1).Tree(0))
	for name, batch := range batches {
		t.Run(name, func(t *testing.T) { oracle.CheckRun(t, join, batch) })
	}
}

func TestIntoIsOverwritten(t *testing.T) {
	nearest, count := &neighbor.NearestOptions{Into: new(neighbor.Neighbors)}, &neighbor.CountOptions{Into: make([]int, 300)}
	for _, n := range []int{300, 4, 100} {
		c := oracle.Others(oracle.Generate("uniform", n, 2, 1), 0)
		nn, counts := oracle.Must(neighbor.Nearest(t.Context(), c.Join, 5, nearest)), oracle.Must(neighbor.Count(t.Context(), c.Join, 0.2, count))
		if nn != nearest.Into || &counts[0] != &count.Into[0] {
			t.Fatal("the result is not in the caller's memory")
		}
		checkNearest(t, c, nn, 5, 50)
		checkCounts(t, c, counts, 0.2, false, 50)
	}
}

func TestNearestToAppends(t *testing.T) {
	got := oracle.Must(neighbor.NearestTo([]neighbor.Neighbor{{Index: 7}}, build(1, 3, 1), []float64{0}, math.MaxInt, nil))
	if want := []neighbor.Neighbor{{Index: 7}, {Index: 1, Distance: 1}, {Index: 0, Distance: 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnePointAllocatesNothing(t *testing.T) {
	references, hits := oracle.Generate("uniform", 5000, 3, 1).Tree(0), make([]neighbor.Neighbor, 10)
	bytes := oracle.Allocated(t, func() {
		p := [...]float64{0.3, 0.4, 0.5}
		oracle.Must(neighbor.NearestTo(hits[:0], references, p[:], 10, nil))
		oracle.Must(neighbor.CountTo(references, p[:], 0.1, &neighbor.CountOptions{Inclusive: true}))
	})
	if bytes != 0 {
		t.Errorf("allocated %d bytes", bytes)
	}
}

func TestALoopOfScansMakesLittleGarbage(t *testing.T) {
	scan := oracle.Generate("uniform", oracle.Scale(100_000), 3, 1)
	cloud := oracle.Must(tree.New(scan.Data, 3, &tree.Options{Workers: 2}))
	opts := &neighbor.NearestOptions{Run: traverse.Run{Workers: 2}, Into: new(neighbor.Neighbors)}
	bytes := oracle.Allocated(t, func() {
		if err := cloud.Reset(scan.Data); err != nil {
			t.Fatal(err)
		}
		oracle.Must(neighbor.Nearest(t.Context(), tree.Others(cloud), 10, opts))
	})
	if bytes >= 10_000 {
		t.Errorf("a round allocated %d bytes", bytes)
	}
}

// reporter lets a check fail from any goroutine.
type reporter struct{ *testing.T }

func (r reporter) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestManyGoroutinesShareATree(t *testing.T) {
	c := oracle.All(oracle.Generate("clusters", 1100, 3, 1), 0)
	var group sync.WaitGroup
	for k := 1; k <= 8; k++ {
		group.Go(func() {
			radius := float64(k) / 100
			checkNearest(reporter{t}, c, oracle.Must(neighbor.Nearest(t.Context(), c.Join, k, nil)), k, 5)
			checkCounts(reporter{t}, c, oracle.Must(neighbor.Count(t.Context(), c.Join, radius, nil)), radius, false, 5)
		})
	}
	group.Wait()
}

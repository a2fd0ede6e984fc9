package classify_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/classify"
	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// bruteVote returns the winner among sorted neighbours, and each label's share.
func bruteVote(rows []int, distances []float64, labels []int, byDistance bool) (winner int, shares map[int]float64) {
	shares, total := map[int]float64{}, 0.0
	for i, row := range rows {
		weight := 1.0
		if byDistance && distances[i] != 0 {
			weight = distances[0] / distances[i]
		}
		shares[labels[row]] += weight
		total += weight
	}
	winner = labels[rows[0]]
	for _, row := range rows {
		if shares[labels[row]] > shares[winner] {
			winner = labels[row]
		}
	}
	for label := range shares {
		shares[label] /= total
	}
	return winner, shares
}

// slabLabels cuts points into slabs of equal number along the first axis, and then relabels some at random.
func slabLabels(p oracle.Points, classes int, noise float64, spacing int) []int {
	random, xs, labels := oracle.Random(1), make([]float64, p.Len()), make([]int, p.Len())
	for row := range xs {
		xs[row] = p.Row(row)[0]
	}
	sorted := slices.Sorted(slices.Values(xs))
	for row, x := range xs {
		rank, _ := slices.BinarySearch(sorted, x)
		class := rank * classes / len(xs)
		if random.Float64() < noise {
			class = random.IntN(classes)
		}
		labels[row] = (class - 1) * spacing
	}
	return labels
}

func TestNearestMatchesBruteForce(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		c := oracle.DrawCase(t, 3000)
		if c.Queries.Len() == 0 || len(c.Nearest(0, 1)) == 0 {
			return
		}
		labels := slabLabels(c.References, oracle.Pick(t, "classes", 2, 3, 1, 7, 500),
			oracle.Pick(t, "noise", 0, 0.002, 0.2, 1), oracle.Pick(t, "spacing", 1, -3, math.MaxInt))
		k := oracle.Pick(t, "k", 1, 2, 3, 4, 10, 31, 100, 300)
		if c.References.Len() < 300 && k == 300 {
			k = math.MaxInt
		}
		o := &classify.NearestOptions{ByDistance: rapid.Bool().Draw(t, "by distance"), Run: traverse.Run{Workers: oracle.Pick(t, "workers", 1, 3)}}
		votes := oracle.Must(classify.NearestProbabilities(t.Context(), c.Join, labels, k, o))
		oracle.EachISA(func(isa cpu.ISA) {
			if got := oracle.Must(classify.Nearest(t.Context(), c.Join, labels, k, o)); !slices.Equal(got, votes.Label) {
				t.Fatalf("%v: the labels differ from those that come with probabilities", isa)
			}
		})
		for _, query := range c.Sample(40) {
			var rows []int
			var distances []float64
			for _, hit := range c.Nearest(query, k) {
				rows, distances = append(rows, hit.Row), append(distances, c.Join.Queries().Space().Distance(hit.Squared))
			}
			want, shares := bruteVote(rows, distances, labels, o.ByDistance)
			if votes.Label[query] != want {
				t.Fatalf("query %d: got %d, want %d", query, votes.Label[query], want)
			}
			for class, p := range votes.Row(query) {
				if p != shares[votes.Classes[class]] {
					t.Fatalf("query %d: got %v for %v, want %v", query, votes.Row(query), votes.Classes, shares)
				}
			}
			if label, p, err := classify.NearestTo(c.Join.References(), labels, c.Queries.Row(query), k, o); !c.Join.SkipsSelf() && (label != want || p != shares[want] || err != nil) {
				t.Fatalf("query %d alone: got %d, %v, %v, want %d, %v", query, label, p, err, want, shares[want])
			}
		}
	})
}

// These sets are large enough for whole nodes to be settled, and every query is checked.
func TestNearestMatchesAVoteOfNeighbors(t *testing.T) {
	for i, shape := range oracle.Shapes() {
		p := oracle.Generate(shape, oracle.Scale(20000), 1+i%3, 1)
		join, k := tree.Others(p.Tree(0)), []int{8, 31}[i%2]
		found := oracle.Must(neighbor.Nearest(t.Context(), join, k, nil))
		for _, noise := range []float64{0, 0.004, 0.5} {
			labels, byDistance := slabLabels(p, 3, noise, 1), i%4 == 3
			for query, got := range oracle.Must(classify.Nearest(t.Context(), join, labels, k, &classify.NearestOptions{ByDistance: byDistance})) {
				rows, distances := found.Row(query)
				if want, _ := bruteVote(rows, distances, labels, byDistance); got != want {
					t.Fatalf("%s, noise %v, query %d: got %d, want %d", shape, noise, query, got, want)
				}
			}
		}
	}
}

func TestNearestWhereTheTreeStopsPruning(t *testing.T) {
	for shape, space := range map[string]tree.Space{"uniform": tree.Euclidean(), "decimals": tree.Manhattan(), "lattice": tree.Chebyshev()} {
		p := oracle.Generate(shape, 300, 20, 1)
		p.Space = space
		c, labels := oracle.Others(p, 0), slabLabels(p, 3, 0.3, 1)
		oracle.EachISA(func(isa cpu.ISA) {
			got := oracle.Must(classify.Nearest(t.Context(), c.Join, labels, 6, nil))
			for _, query := range c.Sample(40) {
				var rows []int
				for _, hit := range c.Nearest(query, 6) {
					rows = append(rows, hit.Row)
				}
				if want, _ := bruteVote(rows, nil, labels, false); got[query] != want {
					t.Fatalf("%s, %v, query %d: got %d, want %d", shape, isa, query, got[query], want)
				}
			}
		})
	}
}

func TestNearestOfFewQueries(t *testing.T) {
	references := oracle.Generate("decimals", 2000, 3, 1)
	c, labels := oracle.Cross(oracle.Generate("decimals", 20, 3, 2), references, 0), slabLabels(references, 3, 0.6, 1000)
	for _, byDistance := range []bool{false, true} {
		opts := &classify.NearestOptions{ByDistance: byDistance}
		want := oracle.Must(classify.NearestProbabilities(t.Context(), c.Join, labels, 6, opts)).Label
		if got := oracle.Must(classify.Nearest(t.Context(), c.Join, labels, 6, opts)); !slices.Equal(got, want) {
			t.Errorf("by distance %v: got %v, want %v", byDistance, got, want)
		}
	}
}

func TestNearestConventions(t *testing.T) {
	for name, c := range map[string]struct {
		points     []float64
		labels     []int
		byDistance bool
		want       int
		share      float64
	}{
		"a tie goes to the nearest member": {[]float64{4, 3, 2, 1}, []int{7, 5, 5, 7}, false, 7, 0.5},
		"and then to the lowest row":       {[]float64{1, -1}, []int{9, 2}, false, 9, 0.5},
		"one near outweighs two far":       {[]float64{1, 4, -4}, []int{1, 2, 2}, true, 1, 1 / 1.5},
		"coincident points alone vote":     {[]float64{0, 0, 0, 1e-9, 1e-9}, []int{1, 2, 2, 1, 1}, true, 2, 2.0 / 3},
	} {
		references, o := oracle.Must(tree.New(c.points, 1, nil)), &classify.NearestOptions{ByDistance: c.byDistance}
		label, share, err := classify.NearestTo(references, c.labels, []float64{0}, 5, o)
		all := oracle.Must(classify.Nearest(t.Context(), tree.Cross(oracle.Must(tree.New([]float64{0, 0}, 1, nil)), references), c.labels, 5, o))
		if label != c.want || share != c.share || err != nil || !slices.Equal(all, []int{c.want, c.want}) {
			t.Errorf("%s: got %d with %v, %v, and in a batch %v", name, label, share, err, all)
		}
	}
}

func TestNearestDoesLessThanASearch(t *testing.T) {
	const k = 31
	p := oracle.Generate("uniform", 40000, 2, 1)
	join := tree.Others(p.Tree(0))
	var search traverse.Stats
	oracle.Must(neighbor.Nearest(t.Context(), join, k, &neighbor.NearestOptions{Run: traverse.Run{Stats: &search, Workers: 1}}))
	for noise, most := range map[float64]float64{0: 0.5, 0.2: 0.9} {
		var vote traverse.Stats
		oracle.Must(classify.Nearest(t.Context(), join, slabLabels(p, 2, noise, 1), k, &classify.NearestOptions{Run: traverse.Run{Stats: &vote, Workers: 1}}))
		if float64(vote.Pairs) > most*float64(search.Pairs) {
			t.Errorf("noise %v: a vote took %d distances, and a search %d", noise, vote.Pairs, search.Pairs)
		}
	}
}

func TestNearestMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large sets")
	}
	const k = 200
	p := oracle.Generate("uniform", 10000, 2, 1)
	points, labels := p.Tree(0), slabLabels(p, 3, 1, 1)
	o := &classify.NearestOptions{Run: traverse.Run{Workers: 1}}
	if bytes := oracle.Allocated(t, func() { oracle.Must(classify.Nearest(t.Context(), tree.All(points), labels, k, o)) }); bytes > uint64(p.Len()*k) {
		t.Errorf("a batch allocated %d bytes", bytes)
	}
	if bytes := oracle.Allocated(t, func() { _, _, _ = classify.NearestTo(points, labels, p.Row(0), k, nil) }); bytes > 0 {
		t.Errorf("one point allocated %d bytes", bytes)
	}
}

func TestNearestHonoursRun(t *testing.T) {
	p := oracle.Generate("uniform", 20000, 2, 1)
	labels := slabLabels(p, 3, 0.5, 1)
	oracle.CheckRun(t, tree.Others(p.Tree(0)), func(ctx context.Context, join tree.Join, run traverse.Run) error {
		_, err := classify.Nearest(ctx, join, labels, 5, &classify.NearestOptions{Run: run})
		return err
	})
}

func TestNearestRefusals(t *testing.T) {
	line := func(xs ...float64) *tree.Tree { return oracle.Must(tree.New(xs, 1, nil)) }
	batch := func(join tree.Join, labels []int, k int) error {
		_, err := classify.NearestProbabilities(t.Context(), join, labels, k, &classify.NearestOptions{MaxBytes: 40})
		return err
	}
	one := func(references *tree.Tree, labels []int, x float64, k int) error {
		_, _, err := classify.NearestTo(references, labels, []float64{x}, k, nil)
		return err
	}
	_, noAccuracy := classify.NearestAccuracy(t.Context(), line(), nil, 1, nil)
	for name, c := range map[string]struct{ got, want error }{
		"no tree":          {batch(tree.Join{}, nil, 1), tree.ErrArgument},
		"too few labels":   {batch(tree.All(line(1, 2)), []int{1}, 1), tree.ErrArgument},
		"k of 0":           {batch(tree.All(line(1)), []int{1}, 0), tree.ErrArgument},
		"no references":    {batch(tree.Cross(line(1), line()), nil, 1), tree.ErrArgument},
		"no others":        {batch(tree.Others(line(1)), []int{1}, 1), tree.ErrArgument},
		"no queries":       {batch(tree.Others(line()), nil, 1), nil},
		"large table":      {batch(tree.All(line(1, 2, 3)), []int{1, 2, 3}, 1), tree.ErrTooLarge},
		"no accuracy":      {noAccuracy, tree.ErrArgument},
		"one, no tree":     {one(nil, nil, 0, 1), tree.ErrArgument},
		"one, empty":       {one(line(), nil, 0, 1), tree.ErrArgument},
		"one, k of 0":      {one(line(1), []int{1}, 0, 0), tree.ErrArgument},
		"one, not a point": {one(line(1), []int{1}, math.NaN(), 1), tree.ErrPoint},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

// An island of k/2 points or more can win votes, so the nodes around it are not to be settled whole.
func TestNearestSparesTheSmallestIsland(t *testing.T) {
	const shore = 2056 // the second block of a pair, for which the bound on dissent is exact
	xs, labels := make([]float64, 5000), make([]int, 5000)
	for row := range xs {
		xs[row] = float64(row)
	}
	for row := range 8 {
		labels[shore+row] = 1
	}
	join := tree.All(oracle.Must(tree.New(xs, 1, nil)))
	for k, want := range map[int]int{15: 1, 16: 1, 17: 0} {
		if got := oracle.Must(classify.Nearest(t.Context(), join, labels, k, nil))[shore+4]; got != want {
			t.Errorf("k = %d: the island's middle got %d, want %d", k, got, want)
		}
	}
}

package neighbor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Matches holds the references within range of each query, end to end. Query q's
// run from Offset[q] up to Offset[q+1] in both Index and Distance.
type Matches struct {
	Offset   []int
	Index    []int
	Distance []float64
}

// Len returns the number of queries.
func (m *Matches) Len() int { return max(len(zero.IfNil(m).Offset)-1, 0) }

// Row returns a query's matches.
// A query out of range has none.
func (m *Matches) Row(query int) (index []int, distance []float64) {
	if query < 0 || query >= m.Len() {
		return nil, nil
	}
	start, end := m.Offset[query], m.Offset[query+1]
	return m.Index[start:end:end], m.Distance[start:end:end]
}

// SearchOptions adjusts a range search. nil gives the defaults.
type SearchOptions struct {
	traverse.Run
	// Inclusive also finds references at exactly the radius.
	Inclusive bool
	// Sorted orders each query's matches by distance and then row. Otherwise they
	// come in the reference tree's order.
	Sorted bool
	// Radii gives each query row a radius of its own. The radius argument must then
	// be 0. [SearchTo] does not take them.
	Radii []float64
	// Into is a result for [Search] to overwrite, in its own memory where that is large enough.
	Into *Matches
	// MaxBytes limits the matches held at once, at 16 bytes each. [Search] refuses to
	// pass it, and its default is 16 GiB. For [Stream] it is the size of a round.
	MaxBytes int64
}

// Search finds each query's references within a radius. It counts them first, so a
// result that is too large is refused before it is allocated.
func Search(ctx context.Context, join tree.Join, radius float64, opts *SearchOptions) (*Matches, error) {
	o := orDefault(opts)
	b, err := newBalls(join, radius, o.Radii, o.Inclusive)
	if err != nil {
		return nil, err
	}
	if err := b.pack(ctx, o.Workers); err != nil {
		return nil, err
	}
	defer b.panels.release()
	out, queries := o.Into, join.Queries().Len()
	if out == nil {
		out = new(Matches)
	}
	offset := memory.Resize(out.Offset, queries+1)
	out.Offset = offset[:0] // an error leaves a result of no queries
	pass := passes(o.Run, 2)
	counting, listing := pass(0), pass(1)
	if err := b.count(ctx, offset[1:], counting); err != nil {
		return nil, err
	}
	total := 0.0
	for _, n := range offset[1:] {
		total += float64(n)
	}
	if err := checkSize(neighborBytes*total, o.MaxBytes); err != nil {
		return nil, err
	}
	if err := (listJob{b, 0, out, o.Sorted}).run(ctx, offset, offset[1:], listing); err != nil {
		out.Offset = offset[:0]
		return nil, err
	}
	return out, nil
}

// Stream is [Search] in bounded memory. It calls yield for every query in row order,
// on the caller's goroutine, and stops with the first error that yield returns. The
// slices last only until the call returns.
//
// It works in rounds, each of as many queries as fit in MaxBytes, and at least one.
// The default is 32 MiB, or 16 bytes a query if that is more.
func Stream(ctx context.Context, join tree.Join, radius float64, yield func(query int, index []int, distance []float64) error, opts *SearchOptions) error {
	o := orDefault(opts)
	b, err := newBalls(join, radius, o.Radii, o.Inclusive)
	if err != nil {
		return err
	}
	if yield == nil {
		return fmt.Errorf("%w: yield is nil", tree.ErrArgument)
	}
	if err := b.pack(ctx, o.Workers); err != nil {
		return err
	}
	defer b.panels.release()
	queries := join.Queries().Len()
	room := int64(max(1<<21, queries)) // every round walks the whole query tree
	if o.MaxBytes > 0 {
		room = o.MaxBytes / neighborBytes
	}
	counts := memory.Resize[int](nil, queries)
	pass := passes(o.Run, 2)
	counting, listing := pass(0), pass(1)
	if err := b.count(ctx, counts, counting); err != nil {
		return err
	}
	var round Matches
	for first, end := 0, 0; first < queries; first = end {
		total := int64(0)
		for ; end < queries && (end == first || total+int64(counts[end]) <= room); end++ {
			total += int64(counts[end])
		}
		if err := checkSize(neighborBytes*float64(total), math.MaxInt64); err != nil { // more than can be addressed
			return err
		}
		offset := memory.Resize(round.Offset, end-first+1)
		if err := (listJob{b, first, &round, o.Sorted}).run(ctx, offset, counts[first:end], traverse.Run{Workers: o.Workers, Stats: o.Stats}); err != nil {
			return err
		}
		for i := range round.Len() {
			if err := ctx.Err(); err != nil {
				return err
			}
			index, distance := round.Row(i)
			if err := yield(first+i, index, distance); err != nil {
				return err
			}
		}
		if listing.Progress != nil {
			listing.Progress(end, queries)
		}
	}
	return nil
}

// SearchTo appends to dst the references within a radius of p.
func SearchTo(dst []Neighbor, references *tree.Tree, p []float64, radius float64, opts *SearchOptions) ([]Neighbor, error) {
	o := orDefault(opts)
	s := searchers.Get().(*searcher)
	defer s.Finish()
	if err := s.alone.set(references, p, radius, o.Radii, o.Inclusive); err != nil {
		return dst, err
	}
	s.alone.loadInto(&s.batch, &s.lister)
	s.taker = ignoreRuns{} // one query's hits stay in the list
	s.list()
	found := s.arrange(s.runs, references.Space(), o.Sorted)
	dst = slices.Grow(dst, s.hits.n)
	for i, row := range found.Rows[:s.hits.n] {
		dst = append(dst, Neighbor{int(row), found.Squared[i]})
	}
	o.Stats.Add(&s.alone.worker.Stats)
	return dst, nil
}

type ignoreRuns struct{}

func (ignoreRuns) take([]hitRun) {}

// A listJob fills in the matches of consecutive query rows.
type listJob struct {
	balls  balls
	first  int // the row of out's query 0
	out    *Matches
	sorted bool
}

// run lays the result out for the queries' counts, which may be offset[1:], and fills it.
func (j listJob) run(ctx context.Context, offset, counts []int, run traverse.Run) error {
	offset[0] = 0
	for i, n := range counts {
		offset[i+1] = offset[i] + n
	}
	j.out.Offset, j.out.Index = offset, memory.Resize(j.out.Index, offset[len(counts)])
	// Go clears memory that it uses again, which takes long and cannot be interrupted.
	if err := ctx.Err(); err != nil {
		return err
	}
	j.out.Distance = memory.Resize(j.out.Distance, offset[len(counts)])
	return j.balls.walk(ctx, run, func(w *traverse.Worker) traverse.Rules {
		s := searchers.Get().(*searcher)
		s.job, s.taker = j, s
		s.bind(&j.balls, w, &s.lister)
		return s
	})
}

// A searcher is the rules for a range search.
type searcher struct {
	keepAll
	lister
	job     listJob
	rows    []int64 // of the batch
	starts  []int64 // of its matches in the result
	ordered hitList
	alone   oneBall
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

func (s *searcher) Finish() {
	s.job, s.rows, s.alone.references = listJob{}, nil, nil
	s.unbind()
	searchers.Put(s)
}

func (s *searcher) Base(q tree.Node, _ []tree.Node) {
	const prefetched = 16 // matches of each query; the processor follows a longer run by itself
	out := s.job.out
	s.rows, s.starts = s.loadLeaf(s.job.balls.join.Queries(), q), s.starts[:0]
	for i, row := range s.rows {
		if at := int(row) - s.job.first; at >= 0 && at < out.Len() && out.Offset[at] < out.Offset[at+1] {
			s.ask(i, s.job.balls.threshold(int(row)))
			s.starts = append(s.starts, int64(out.Offset[at]))
		}
	}
	memory.Prefetch(out.Index, s.starts, prefetched)
	memory.Prefetch(out.Distance, s.starts, prefetched)
	s.list()
}

// arrange returns a list with the runs in the same places, in their final order and
// with distances for squares.
func (s *searcher) arrange(runs []hitRun, space tree.Space, sorted bool) *hitList {
	found, end := &s.hits, 0
	if sorted {
		found, s.ordered.n = &s.ordered, 0
	}
	for _, r := range runs {
		if end = r.end; sorted {
			s.hits.sortTo(found, r.start, r.end, r.end-r.start)
		}
	}
	space.Distances(found.Squared[:end])
	return found
}

func (s *searcher) take(runs []hitRun) {
	join := s.job.balls.join
	found := s.arrange(runs, join.Queries().Space(), s.job.sorted)
	for _, r := range runs {
		rows, distances, own := found.Rows[r.start:r.end], found.Squared[r.start:r.end], s.rows[r.query]
		index, distance := s.job.out.Row(int(own) - s.job.first)
		if !join.SkipsSelf() {
			own = -1
		}
		before := copyUntil(index, rows, own)
		copy(distance, distances[:before])
		if before < len(rows) {
			copyUntil(index[before:], rows[before+1:], -1)
			copy(distance[before:], distances[before+1:])
		}
	}
}

// copyUntil copies the rows ahead of stop, and returns their number.
func copyUntil(dst []int, rows []int64, stop int64) int {
	for i, row := range rows {
		if row == stop {
			return i
		}
		dst[i] = int(row)
	}
	return len(rows)
}

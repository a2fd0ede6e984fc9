package neighbor

import (
	"context"
	"slices"
	"sync"

	"github.com/dualtree/dualtree/internal/check"
	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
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
	o := *zero.IfNil(opts)
	b, err := newBalls(join, radius, o.Radii, o.Inclusive)
	if err != nil {
		return nil, err
	}
	if err := b.pack(ctx, o.Workers); err != nil {
		return nil, err
	}
	defer b.panels.Release()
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
	if err := check.Size(neighborBytes*total, o.MaxBytes); err != nil {
		return nil, err
	}
	if err := (listJob{b, 0, out, o.Sorted}).run(ctx, offset, offset[1:], listing); err != nil {
		out.Offset = offset[:0]
		return nil, err
	}
	return out, nil
}

// SearchTo appends to dst the references within a radius of p.
func SearchTo(dst []Neighbor, references *tree.Tree, p []float64, radius float64, opts *SearchOptions) ([]Neighbor, error) {
	o := *zero.IfNil(opts)
	s := searchers.Get().(*searcher)
	defer s.Finish()
	if err := s.alone.set(references, p, radius, o.Radii, o.Inclusive); err != nil {
		return dst, err
	}
	s.alone.loadInto(&s.batch, &s.lister)
	s.taker = ignoreRuns{} // one query's hits stay in the list
	s.list()
	found := s.arrange(s.runs, references.Space(), o.Sorted)
	dst = slices.Grow(dst, s.hits.N)
	for i, row := range found.Rows[:s.hits.N] {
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
	sweep.KeepAll
	lister
	job     listJob
	rows    []int64 // of the batch
	starts  []int64 // of its matches in the result
	ordered hit.List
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
func (s *searcher) arrange(runs []hitRun, space tree.Space, sorted bool) *hit.List {
	found, end := &s.hits, 0
	if sorted {
		found, s.ordered.N = &s.ordered, 0
	}
	for _, r := range runs {
		if end = r.end; sorted {
			s.hits.SortTo(found, r.start, r.end, r.end-r.start)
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

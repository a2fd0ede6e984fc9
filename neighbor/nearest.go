package neighbor

import (
	"context"
	"fmt"
	"math"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/zero"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Neighbors holds K neighbours for each query, best first, in two row-major
// arrays. Where there are too few, index -1 and distance +Inf fill the row.
type Neighbors struct {
	K        int
	Index    []int
	Distance []float64

	// divert, if set, takes the answers in place of the arrays: a query's position, and
	// its sorted rows and squared distances, with its own row not yet left out.
	divert func(position int, rows []int64, squared []float64)
}

// Len returns the number of queries.
func (n *Neighbors) Len() int {
	n = zero.IfNil(n)
	return len(n.Index) / max(n.K, 1)
}

// Row returns a query's neighbours, without any filling.
// A query out of range has none.
func (n *Neighbors) Row(query int) (index []int, distance []float64) {
	if query < 0 || query >= n.Len() {
		return nil, nil
	}
	start, end := query*n.K, (query+1)*n.K
	for end > start && n.Index[end-1] < 0 {
		end--
	}
	return n.Index[start:end:end], n.Distance[start:end:end]
}

// set writes a query's row from sorted neighbours, which may end in filling.
func (n *Neighbors) set(query int64, rows []int64, distances []float64, skipSelf bool) {
	index, distance := n.Index[int(query)*n.K:][:n.K], n.Distance[int(query)*n.K:][:n.K]
	for len(rows) > 0 && rows[len(rows)-1] < 0 {
		rows = rows[:len(rows)-1]
	}
	skip, j := int64(-1), 0
	if skipSelf {
		skip = query
	}
	for i, row := range rows {
		if row != skip && j < len(index) {
			index[j], distance[j] = int(row), distances[i]
			j++
		}
	}
	for ; j < len(index); j++ {
		index[j], distance[j] = -1, math.Inf(1)
	}
}

// NearestOptions adjusts a search for neighbours. nil gives the defaults.
type NearestOptions struct {
	traverse.Run
	// MaxDistance leaves out references at this distance or more. 0 is no limit,
	// unless Inclusive is set: then it finds only references on top of the query.
	MaxDistance float64
	// Inclusive keeps references at exactly MaxDistance.
	Inclusive bool
	// Eps trades accuracy for speed: each query's i-th result is at most 1+Eps times
	// as far as its true i-th neighbour. There are as many results as without it.
	Eps float64
	// Filter leaves out the reference rows for which it is false. It is called on the
	// caller's goroutine: by a batch once for each row, and by a search for one point
	// on the rows that it meets. If few rows pass, that is many: use Among.
	Filter func(row int) bool
	// Among confines the search to a subset of the references.
	Among *Subset
	// Into is a result to be overwritten, in its own memory where that is large enough.
	Into *Neighbors
	// MaxBytes limits the result's size. The default is 16 GiB.
	MaxBytes int64
}

// Nearest finds each query's k nearest references.
func Nearest(ctx context.Context, join tree.Join, k int, opts *NearestOptions) (*Neighbors, error) {
	o := orDefault(opts)
	job, err := o.plan(join, k)
	if err != nil {
		return nil, err
	}
	return job.nearest(ctx, o.Run)
}

// nearest runs the search on the tree, or in blocks where the tree does not help.
func (job neighborJob) nearest(ctx context.Context, run traverse.Run) (*Neighbors, error) {
	if job.hasFewReferences() {
		return job.run(ctx, run, job.rankerRules, guesserLeaf)
	}
	if ctx == nil || !job.prunesPoorly() {
		return job.run(ctx, run, job.nearestRules, guesserLeaf)
	}
	return job.blocked(ctx, run, 1)
}

// NearestTo appends to dst the k references nearest to p, or all if there are fewer.
func NearestTo(dst []Neighbor, references *tree.Tree, p []float64, k int, opts *NearestOptions) ([]Neighbor, error) {
	o := orDefault(opts)
	s := seekers.Get().(*seeker)
	defer s.release()
	searched, err := s.aim(references, p, k, &o)
	if err != nil {
		return dst, err
	}
	s.seek(&s.found, searched, k, o.Stats)
	return s.appendFound(dst, references.Space()), nil
}

// A neighborJob is a checked batch search for k neighbours, with room for its result.
type neighborJob struct {
	join     tree.Join
	searched *tree.Tree // the references that may be results
	limits   limits
	k        int // including the query itself where that is to be skipped
	out      *Neighbors
}

func newNeighborJob(join tree.Join, searched *tree.Tree, l limits, out *Neighbors) neighborJob {
	k := min(out.K, searched.Len()-ownRows(join)) + ownRows(join)
	return neighborJob{join, searched, l, k, out}
}

func (o *NearestOptions) plan(join tree.Join, k int) (job neighborJob, err error) {
	if err := join.Check(); err != nil {
		return job, err
	}
	searched, l, err := o.check(join.References(), k)
	if err != nil {
		return job, err
	}
	queries := join.Queries().Len()
	// Even with no queries one row must fit, as a caller may lay out k columns.
	if err := checkSize(neighborBytes*float64(max(queries, 1))*float64(k), o.MaxBytes); err != nil {
		return job, err
	}
	if o.Filter != nil {
		searched = subtree(searched, passing(join.References().Len(), o.Filter), o.Workers)
	}
	out := o.Into
	if out == nil {
		out = new(Neighbors)
	}
	out.K, out.Index, out.Distance = k, memory.Resize(out.Index, queries*k), memory.Resize(out.Distance, queries*k)
	return newNeighborJob(join, searched, l, out), nil
}

func (job neighborJob) run(ctx context.Context, run traverse.Run, rules func(*traverse.Worker) traverse.Rules, leaf int) (*Neighbors, error) {
	if err := traverse.Dual(ctx, traverse.Problem{Join: job.join, Rules: rules, QueryLeaf: leaf}, run); err != nil {
		return nil, err
	}
	return job.out, nil
}

// check returns the tree to search, which the filter has yet to narrow, and the limits.
func (o *NearestOptions) check(references *tree.Tree, k int) (searched *tree.Tree, l limits, err error) {
	if err := checkK(k); err != nil {
		return nil, l, err
	}
	if l, err = newLimits(references, o); err != nil || o.Among == nil {
		return references, l, err
	}
	return o.Among.kept, l, o.Among.check(references, k, o.Filter != nil)
}

func checkK(k int) error {
	if k < 1 {
		return fmt.Errorf("%w: k is %d, under 1", tree.ErrArgument, k)
	}
	return nil
}

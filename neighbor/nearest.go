package neighbor

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/dualtree/dualtree/internal/check"
	"github.com/dualtree/dualtree/internal/knn"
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
	o := *zero.IfNil(opts)
	return o.find(ctx, join, k, knn.Job.Nearest)
}

// NearestTo appends to dst the k references nearest to p, or all if there are fewer.
func NearestTo(dst []Neighbor, references *tree.Tree, p []float64, k int, opts *NearestOptions) ([]Neighbor, error) {
	o := *zero.IfNil(opts)
	return o.findFor(dst, references, p, k, false)
}

func (o *NearestOptions) findFor(dst []Neighbor, references *tree.Tree, p []float64, k int, farthest bool) ([]Neighbor, error) {
	s := knn.NewSolo()
	defer s.Release()
	if err := s.Aim(references, p, o.Filter); err != nil {
		return dst, err
	}
	searched, limits, err := o.check(references, k)
	if err != nil {
		return dst, err
	}
	if farthest {
		s.Farthest(&s.Found, searched, k, o.Stats)
	} else {
		s.Nearest(&s.Found, searched, k, limits, o.Stats)
	}
	space := references.Space()
	for i, row := range s.Found.Rows[:s.Found.N] {
		dst = append(dst, Neighbor{int(row), space.Distance(s.Found.Squared[i])})
	}
	return dst, nil
}

func (o *NearestOptions) find(ctx context.Context, join tree.Join, k int, search func(knn.Job, context.Context, traverse.Run) error) (*Neighbors, error) {
	if err := join.Check(); err != nil {
		return nil, err
	}
	searched, limits, err := o.check(join.References(), k)
	if err != nil {
		return nil, err
	}
	queries := join.Queries().Len()
	// Even with no queries one row must fit, as a caller may lay out k columns.
	if err := check.Size(neighborBytes*float64(max(queries, 1))*float64(k), o.MaxBytes); err != nil {
		return nil, err
	}
	if o.Filter != nil {
		searched = subtree(searched, passing(join.References().Len(), o.Filter), o.Workers)
	}
	out := o.Into
	if out == nil {
		out = new(Neighbors)
	}
	out.K, out.Index, out.Distance = k, memory.Resize(out.Index, queries*k), memory.Resize(out.Distance, queries*k)
	if err := search(knn.NewJob(join, searched, limits, knn.Output{K: k, Index: out.Index, Distance: out.Distance}), ctx, o.Run); err != nil {
		return nil, err
	}
	return out, nil
}

// check returns the tree to search, which the filter has yet to narrow, and the limits.
func (o *NearestOptions) check(references *tree.Tree, k int) (searched *tree.Tree, limits knn.Limits, err error) {
	if err := cmp.Or(checkK(k), checkFromZero("MaxDistance", o.MaxDistance), checkFromZero("Eps", o.Eps)); err != nil {
		return nil, limits, err
	}
	under := math.Inf(1)
	if o.MaxDistance != 0 || o.Inclusive {
		under = references.Space().Threshold(o.MaxDistance, o.Inclusive)
	}
	if limits = knn.NewLimits(references, under, o.Eps); o.Among == nil {
		return references, limits, nil
	}
	return o.Among.kept, limits, o.Among.check(references, k, o.Filter != nil)
}

func checkK(k int) error {
	if k < 1 {
		return fmt.Errorf("%w: k is %d, under 1", tree.ErrArgument, k)
	}
	return nil
}

package neighbor

import (
	"context"
	"fmt"
	"math"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// Neighbors holds K neighbours for each query, nearest first, in two row-major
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
func (n *Neighbors) Len() int { return len(n.Index) / max(n.K, 1) }

// Row returns a query's neighbours, without any filling.
func (n *Neighbors) Row(query int) (index []int, distance []float64) {
	start, end := query*n.K, (query+1)*n.K
	for end > start && n.Index[end-1] < 0 {
		end--
	}
	return n.Index[start:end:end], n.Distance[start:end:end]
}

// set writes a query's row from sorted neighbours, leaving out the row skip.
func (n *Neighbors) set(query int, rows []int64, distances []float64, skip int64) {
	index, distance := n.Index[query*n.K:][:n.K], n.Distance[query*n.K:][:n.K]
	j := 0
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
	// Into is a result to be overwritten, in its own memory where that is large enough.
	Into *Neighbors
	// MaxBytes limits the result's size. The default is 16 GiB.
	MaxBytes int64
}

// Nearest finds each query's k nearest references.
func Nearest(ctx context.Context, join tree.Join, k int, opts *NearestOptions) (*Neighbors, error) {
	o := orDefault(opts)
	if err := join.Check(); err != nil {
		return nil, err
	}
	if err := checkK(k); err != nil {
		return nil, err
	}
	queries := join.Queries().Len()
	if err := checkSize(float64(queries)*float64(k), o.MaxBytes); err != nil {
		return nil, err
	}
	out := o.Into
	if out == nil {
		out = new(Neighbors)
	}
	out.K, out.Index, out.Distance = k, memory.Resize(out.Index, queries*k), memory.Resize(out.Distance, queries*k)
	err := traverse.Dual(ctx, traverse.Problem{
		Join:      join,
		Rules:     func(w *traverse.Worker) traverse.Rules { return newGuesser(w, join, out) },
		QueryLeaf: guesserLeaf,
	}, o.Run)
	if err != nil {
		return nil, err
	}
	return out, nil
}

// NearestTo appends to dst the k references nearest to p, or all if there are fewer.
func NearestTo(dst []Neighbor, references *tree.Tree, p []float64, k int, opts *NearestOptions) ([]Neighbor, error) {
	if err := checkK(k); err != nil {
		return dst, err
	}
	s := seekers.Get().(*seeker)
	defer s.release()
	var err error
	if s.point, err = references.Embed(s.point[:0], p); err != nil {
		return dst, err
	}
	hits := &s.found
	hits.n = 0
	s.seek(hits, references, k, orDefault(opts).Stats)
	for i, row := range hits.Rows[:hits.n] {
		dst = append(dst, Neighbor{int(row), references.Space().Distance(hits.Squared[i])})
	}
	return dst, nil
}

func checkK(k int) error {
	if k < 1 {
		return fmt.Errorf("%w: k is %d, under 1", tree.ErrArgument, k)
	}
	return nil
}

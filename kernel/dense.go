package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/tree"
)

const (
	// longestSpan and spansAtOnce limit a run of plain additions to what rounding allows for.
	longestSpan, spansAtOnce = 256, 32
	// denseReach is how far past the cutoff, in squared distance, dense sums still win.
	denseReach = 1.1
	// blockReach is a block's half-width in many dimensions, as a part of its leaf's width.
	blockReach = 0.35
)

// raiseSeeds takes the first column's sums as its lower bounds, if they are sums of |w| K.
func (s *summer) raiseSeeds() {
	if l, w := &s.leaf, &s.weights; &w.signed.Data[0] == &w.magnitude.Data[0] {
		for i, seed := range s.job.values.Data[l.start:][:l.n] {
			s.job.values.Data[l.start+i] = max(seed, l.sum(0, i))
		}
		if s.interest.Ceilings != nil {
			s.passCeilings()
		}
	}
}

// sumDense sums, pair by pair, the references that are mostly within the cutoffs
// anyway. That costs less than sweeping them. It returns the others.
func (s *summer) sumDense(q tree.Node, references []tree.Node) []tree.Node {
	l := &s.leaf
	if s.profile.Dense == nil || l.weights.Count > 1 || l.n%flat.Lanes != 0 {
		return references
	}
	cutoff := floats.Sum(s.sweep.Bound) / float64(l.n)
	l.spans, l.blocks, l.sparse = l.spans[:0], l.blocks[:0], l.sparse[:0]
	culls := s.profile.DenseReach > 0 && l.n > leafSize/2
	for _, r := range references {
		if s.typical(q, r) > max(denseReach, s.profile.DenseReach)*cutoff || s.holdsSelf(q, r) || s.crosses(q, r) {
			l.sparse = append(l.sparse, r)
			continue
		}
		start, end := s.references.Span(r)
		for ; !culls && start < end; start += longestSpan {
			l.spans = append(l.spans, int64(start), int64(min(start+longestSpan, end)))
		}
		for ; start < end; start += flat.Lanes {
			l.blocks = append(l.blocks, tree.Node(start/flat.Lanes))
		}
	}
	if !culls {
		s.sumSpans(q)
		return l.sparse
	}
	left, right := s.join.Queries().Children(q)
	for _, half := range [...]tree.Node{left, right} {
		s.cull(half)
		s.sumSpans(half)
	}
	return l.sparse
}

// typical guesses the squared distance by which a sweep would judge a pair's
// blocks, were the points spread evenly through the boxes.
func (s *summer) typical(q, r tree.Node) (squared float64) {
	queries, t := s.join.Queries().Storage(), s.sweep.Tree
	for axis := range t.Points.Count {
		lo, hi := t.Box(int(r), axis)
		qLo, qHi := queries.Box(int(q), axis)
		apart := (lo - qLo) + (hi - qHi)
		mean := apart*apart/4 + ((hi-lo)*(hi-lo)+(qHi-qLo)*(qHi-qLo))/12
		if t.Points.Count > 3 {
			// A block's box is then nearly as wide as its leaf's, and so much nearer than its points.
			gap := max(0, math.Sqrt(mean)-blockReach*(hi-lo))
			mean = gap * gap
		}
		squared += mean
	}
	return squared
}

// cull makes spans of those blocks that a kernel with a rim reaches from a query node.
func (s *summer) cull(q tree.Node) {
	l, r, n := &s.leaf, &s.leaf.ranges, len(s.leaf.blocks)
	l.blocks = append(l.blocks, make([]tree.Node, flat.Lanes)...)[:n] // the routine reads whole blocks
	r.Near, r.Far, r.Size = memory.Resize(r.Near, n), memory.Resize(r.Far, n), memory.Resize(r.Size, n)
	cpu.Bounds(r, l.blocks, &s.sweep.Tree.Boxes, &s.join.Queries().Storage().Boxes, int(q))
	rim, last := s.profile.Reach(0), int64(s.references.Len())
	l.spans = l.spans[:0]
	for i, block := range l.blocks {
		start, end := block*flat.Lanes, min((block+1)*flat.Lanes, last)
		switch n := len(l.spans); {
		case r.Near[i] >= rim:
		case n > 0 && l.spans[n-1] == start && end-l.spans[n-2] <= longestSpan:
			l.spans[n-1] = end
		default:
			l.spans = append(l.spans, start, end)
		}
	}
}

// sumSpans adds the spans to the sums of a node within the leaf.
func (s *summer) sumSpans(q tree.Node) {
	l := &s.leaf
	start, end := s.join.Queries().Span(q)
	l.queries = s.join.Queries().Storage().From(start)
	for spans := range slices.Chunk(l.spans, 2*spansAtOnce) {
		if s.sweep.Worker.Stopped() {
			break
		}
		s.profile.Dense(l.sums[start-l.start:end-l.start], spans, &l.queries, &s.sweep.Tree.Points, l.weights.Data)
		l.bank()
		for i := 0; i < len(spans); i += 2 {
			s.sweep.Worker.Stats.Pairs += (spans[i+1] - spans[i]) * int64(end-start)
		}
	}
}

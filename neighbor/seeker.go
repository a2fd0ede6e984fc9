package neighbor

import (
	"math"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A seeker finds one point's nearest neighbours depth first, with a bound that
// shrinks as it goes. It needs no guess, so no input makes it slow.
type seeker struct {
	point []float64

	tree   *flat.Tree
	k      int
	hits   hitList
	best   hitList // where hits are sorted to, in a trim
	found  hitList // the answer for [NearestTo]
	trimAt int     // the number of hits at which the bound is next worked out
	worst  hit     // the k-th best at the last trim
	probe  purego.Probes
	bound  [1]float64
	leaves int64
}

var seekers = sync.Pool{New: func() any { return new(seeker) }}

func (s *seeker) release() {
	s.tree = nil
	seekers.Put(s)
}

// seek adds to dst the k nearest to s.point, sorted.
func (s *seeker) seek(dst *hitList, t *tree.Tree, k int, stats *traverse.Stats) {
	s.tree, s.k = t.Storage(), min(k, t.Len())
	s.hits.n, s.trimAt, s.leaves = 0, s.k, 0
	s.worst, s.bound[0] = hit{math.Inf(1), 0}, math.Inf(1)
	s.probe = purego.Probes{Points: purego.Columns{Data: s.point, Stride: 1, Count: len(s.point)}, Bound: s.bound[:]}
	traverse.Single(t, s.point, s, stats)
	stats.Add(&traverse.Stats{Pairs: s.leaves * flat.Lanes})
	s.sortTo(dst)
}

func (s *seeker) sortTo(dst *hitList) { s.hits.sortTo(dst, 0, s.hits.thin(0, s.hits.n, s.k), s.k) }

func (s *seeker) Bound() float64 { return s.worst.squared }

func (s *seeker) Enter(n tree.Node, near float64) bool {
	return near < s.worst.squared || int64(s.tree.LeastRow[n]) < s.worst.row
}

func (s *seeker) Leaf(block tree.Node) {
	var end [1]int64
	l := &s.hits
	l.reserve(flat.Lanes)
	l.n = cpu.Collect(&l.Hits, l.n, end[:], []int64{block}, &s.probe, &s.tree.Points, s.tree.Rows)
	s.leaves++
	if l.n < s.trimAt {
		return
	}
	s.best.n = 0
	s.sortTo(&s.best)
	l.Hits, s.best.Hits = s.best.Hits, l.Hits
	l.n, s.trimAt = s.k, s.k+s.k/2+1
	s.worst = hit{l.Squared[s.k-1], l.Rows[s.k-1]}
	s.bound[0] = justAbove(s.worst.squared)
}

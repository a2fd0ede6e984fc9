package neighbor

import (
	"context"
	"math"
	"sync"

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/knn"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A screen is what the rules of every contest share. It counts, for a leaf of
// queries, the references under their bars. That rules out nearly all of them,
// and only the rest need a search of their own.
type screen struct {
	*contest
	tallier
	start  int     // the leaf's first position
	live   []int64 // a visit to the root for each query that is still in the contest
	enough int64   // the count at which a query's sweep may stop

	visits []int64
	solo   knn.Solo
}

var screens = sync.Pool{New: func() any { return new(screen) }}

func (c *contest) newScreen(w *traverse.Worker) *screen {
	s := screens.Get().(*screen)
	s.contest, s.enough = c, int64(1+ownRows(c.join))
	s.sweep.Bind(c.join.References().Storage(), w, s)
	return s
}

func (s *screen) Finish() {
	s.contest = nil
	s.solo.Forget()
	s.unbind()
	screens.Put(s)
}

// load readies a leaf's queries. Copies of a point lie in the order of their
// rows, so one that follows another cannot win, and is left out.
func (s *screen) load(q tree.Node) {
	queries, r := s.join.Queries().Storage(), s.current()
	start, end := s.join.Queries().Span(q)
	s.sweep.Load(queries.From(start), end-start)
	s.start, s.live, s.counts = start, s.live[:0], memory.Resize(s.counts, end-start)
	clear(s.counts)
	for i, row := range queries.Rows[start:end] {
		if start+i > 0 && queries.Repeats(start+i) {
			s.retire(i)
			continue
		}
		s.sweep.Bound[i], s.live = r.bar(int(row)), append(s.live, sweep.Visit(i, 0))
		if s.sweep.Beyond {
			s.sweep.Bound[i] = hit.JustBelow(s.sweep.Bound[i])
		}
	}
}

// retire ends a query's sweep.
func (s *screen) retire(query int) {
	if s.sweep.Bound[query] = 0; s.sweep.Beyond {
		s.sweep.Bound[query] = math.Inf(1)
	}
}

func (s *screen) Blocks(visits []int64) {
	s.tallier.Blocks(visits)
	s.dismiss(visits)
}

func (s *screen) Inside(height int, visits []int64) {
	s.tallier.Inside(height, visits)
	s.dismiss(visits)
}

// dismiss ends the sweeps of the visiting queries that have counted enough.
func (s *screen) dismiss(visits []int64) {
	for _, v := range visits {
		if query, _ := sweep.Unpack(v); s.counts[query] >= s.enough {
			s.retire(query)
		}
	}
}

// keep leaves in the contest those queries whose count is from least to most.
func (s *screen) keep(least, most int64) {
	live := s.live[:0]
	for _, v := range s.live {
		if query, _ := sweep.Unpack(v); s.counts[query] >= least && s.counts[query] <= most {
			live = append(live, v)
		}
	}
	s.live = live
}

// challenge offers the claim of each query that is left.
func (s *screen) challenge(search func(position int) claim) {
	for _, v := range s.live {
		if s.sweep.Worker.Stopped() {
			return
		}
		query, _ := sweep.Unpack(v)
		s.offer(search(s.start + query))
	}
}

// nearest returns a query's claim on its nearest reference.
func (s *screen) nearest(position int) claim {
	s.solo.Found.N = 0
	s.solo.At(s.join.Queries(), position).Nearest(&s.solo.Found, s.join.References(), 1+ownRows(s.join), knn.NoLimits(), &s.sweep.Worker.Stats)
	return s.claimOn(position)
}

// farthest returns a query's claim on its farthest reference.
func (s *screen) farthest(position int) claim {
	s.solo.At(s.join.Queries(), position).Farthest(&s.solo.Found, s.join.References(), 1+ownRows(s.join), &s.sweep.Worker.Stats)
	return s.claimOn(position)
}

// claimOn returns a query's claim on the first hit that the join allows it.
func (s *screen) claimOn(position int) claim {
	found, query, i := &s.solo.Found, s.join.Queries().Row(position), 0
	if s.join.SkipsSelf() && int(found.Rows[0]) == query {
		i++
	}
	return claim{found.Squared[i], query, int(found.Rows[i])}
}

// sampleNearest starts a contest with the nearest references of a few queries
// from all over the tree, so that the record does not creep up along its order.
func (c *contest) sampleNearest(ctx context.Context, stats *traverse.Stats) {
	var w traverse.Worker
	s := c.newScreen(&w)
	defer s.Finish()
	c.offer(s.nearest(positionOf(c.join.Queries(), 0))) // whose claim settles every tie with it
	n := c.join.Queries().Len()
	step := max(256, 16*int(math.Sqrt(float64(n))))
	for position := n - 1; position > 0 && ctx.Err() == nil; position -= step {
		c.offer(s.nearest(position))
	}
	stats.Add(&w.Stats)
}

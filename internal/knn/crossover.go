package knn

import (
	"math"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/panel"
	"github.com/dualtree/dualtree/traverse"
)

// This file prices the searches for [panel.Pay].

// shortlisting is the cost of a blocker's lists for one query.
func (job Job) shortlisting() float64 {
	k := float64(job.k)
	return k * (60*math.Log(float64(job.searched.Len())/k) + 4*float64(job.searched.Axes()))
}

func (job Job) suitsBlocker() bool {
	return job.k > 0 && job.searched.Len() >= 16*job.k
}

// prunesPoorly reports whether a search for nearest neighbours should use panels.
func (job Job) prunesPoorly() bool {
	if job.searched.Axes() < flat.WideAxes || !job.suitsBlocker() {
		return false
	}
	s := NewSolo()
	defer s.Release()
	return panel.Pay(job.join.Queries(), job.searched, func(position int, work *traverse.Stats) float64 {
		s.Found.N = 0
		s.At(job.join.Queries(), position).Nearest(&s.Found, job.searched, job.k, job.limits, work)
		if job.limits.eps == 0 {
			work.Scores *= 4 // guesses are wide, and open more boxes than this search
		} else {
			work.Pairs /= 2 // guesses skim nothing, so they measure fewer
		}
		return job.shortlisting()
	})
}

// prunesFarPoorly is prunesPoorly for farthest neighbours, which can be so in few dimensions too.
func (job Job) prunesFarPoorly() bool {
	s := NewSolo()
	defer s.Release()
	return job.suitsBlocker() && panel.Pay(job.join.Queries(), job.searched, func(position int, work *traverse.Stats) float64 {
		s.At(job.join.Queries(), position).Farthest(&s.Found, job.searched, job.k, work)
		if found := s.Found.Squared; job.k > 2 && found[0] == found[job.k-1] {
			return math.Inf(1) // ties would crowd the lists, and send the query back to the tree
		}
		work.Pairs, work.Scores = 2*work.Pairs, 4*work.Scores // this search does more for each
		return job.shortlisting()
	})
}

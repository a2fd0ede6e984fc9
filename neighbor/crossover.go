package neighbor

import (
	"math"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// This file decides between the tree and the panels. Costs are in cycles with AVX-512.
// Other instruction sets lose about as much on both sides.

// panelsPay reports whether comparing every pair would be quicker than the tree.
// ask searches the tree for a few of the queries, and returns the cycles that each
// would cost with panels, besides comparing.
func panelsPay(queries, references *tree.Tree, ask func(position int, work *traverse.Stats) (extra float64)) bool {
	const cached = 1 << 18 // coordinates
	if queries.Len() < 16 || references.Len() < 4*panelPoints {
		return false
	}
	axes, n := float64(references.Axes()), float64(references.Len())
	step := 0.5 + 0.3*axes
	if n*axes > cached && queries.Len() < references.Len()/16 { // too sparse to share what they load
		step *= 2.5
	}
	samples := min(max(queries.Len()/128, 4), 32, queries.Len()/8)
	pair := (axes+4)/28 + axes*3/float64(queries.Len())
	if !references.Storage().Points.Metric.Plain() {
		pair = (axes + 1) / 6
	}
	saved, stride := -float64(samples)*n*pair, queries.Len()/samples
	for i := 0; i < samples && saved <= 0; i++ {
		var work traverse.Stats
		saved -= ask(i*stride+stride/2, &work)
		saved += float64(work.Pairs+2*work.Scores) * step
	}
	return saved > 0
}

// shortlisting is the cost of a blocker's lists for one query.
func (job neighborJob) shortlisting() float64 {
	k := float64(job.k)
	return k * (60*math.Log(float64(job.searched.Len())/k) + 4*float64(job.searched.Axes()))
}

func (job neighborJob) suitsBlocker() bool {
	return job.k > 0 && job.searched.Len() >= 16*job.k
}

// prunesPoorly reports whether a search for nearest neighbours should use panels.
func (job neighborJob) prunesPoorly() bool {
	if job.searched.Axes() < flat.WideAxes || !job.suitsBlocker() {
		return false
	}
	s := seekers.Get().(*seeker)
	defer s.release()
	return panelsPay(job.join.Queries(), job.searched, func(position int, work *traverse.Stats) float64 {
		s.point, s.limits, s.found.n = pointAt(s.point, job.join.Queries(), position), job.limits, 0
		s.seek(&s.found, job.searched, job.k, work)
		if job.limits.eps == 0 {
			work.Scores *= 4 // guesses are wide, and open more boxes than this search
		} else {
			work.Pairs /= 2 // guesses skim nothing, so they measure fewer
		}
		return job.shortlisting()
	})
}

// prunesFarPoorly is prunesPoorly for farthest neighbours, which can be so in few dimensions too.
func (job neighborJob) prunesFarPoorly() bool {
	f := farSeekers.Get().(*farSeeker)
	defer f.Finish()
	return job.suitsBlocker() && panelsPay(job.join.Queries(), job.searched, func(position int, work *traverse.Stats) float64 {
		f.seeker.point = pointAt(f.seeker.point, job.join.Queries(), position)
		f.seek(job.searched, job.k, work)
		if found := f.seeker.found.Squared; job.k > 2 && found[0] == found[job.k-1] {
			return math.Inf(1) // ties would crowd the lists, and send the query back to the tree
		}
		work.Pairs, work.Scores = 2*work.Pairs, 4*work.Scores // this search does more for each
		return job.shortlisting()
	})
}

// prunesPoorly reports whether the balls should be swept with panels.
func (b *balls) prunesPoorly() bool {
	queries, references := b.join.Queries(), b.join.References()
	if references.Axes() < flat.WideAxes {
		return false
	}
	c := counters.Get().(*counter)
	defer c.Finish()
	return panelsPay(queries, references, func(position int, work *traverse.Stats) float64 {
		c.alone = oneBall{references: references, centre: pointAt(c.alone.centre, queries, position), threshold: b.threshold(queries.Row(position))}
		// Each strip that has a hit is measured exactly.
		measured := min(c.alone.count(&c.tallier)*stripPoints/2, references.Len())
		*work = c.alone.worker.Stats
		return float64(measured) * (0.5 + 0.3*float64(references.Axes()))
	})
}

// Package knn finds the k nearest or farthest references, for packages neighbor and
// classify. It checks no argument.
//
// A [Job] is a batch. Its rules are a guesser on the tree, a blocker where the tree does
// not prune, or a ranker where the references are few. A [Solo] answers one point.
package knn

import (
	"context"

	"github.com/dualtree/dualtree/internal/panel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// leaf is the most queries that rules get at once.
const leaf = 512

// An Output is where a job's answers go.
type Output struct {
	K int
	// Index and Distance get K entries for each query row.
	Index    []int
	Distance []float64
	// Take, if set, gets the answers in their place: a query's position, and its sorted
	// rows and squared distances. If the join skips a query's own row there is one more,
	// as it may be among them. They are read-only, and last until Take returns.
	Take func(position int, rows []int64, squared []float64)
}

// A Job is a batch search for neighbours.
type Job struct {
	join     tree.Join
	searched *tree.Tree // the references that may be results
	limits   Limits
	k        int // including the query itself where that is to be skipped
	out      Output
}

// NewJob returns a search among the points of searched, which is the join's references or an excerpt of them.
func NewJob(join tree.Join, searched *tree.Tree, limits Limits, out Output) Job {
	k := min(out.K, searched.Len())
	if join.SkipsSelf() {
		k = min(k+1, searched.Len())
	}
	return Job{join, searched, limits, k, out}
}

// Nearest finds the nearest neighbours.
func (job Job) Nearest(ctx context.Context, run traverse.Run) error {
	s, err := job.NewSearch(ctx, run.Workers)
	defer s.Release()
	if err != nil {
		return err
	}
	return s.run(ctx, run)
}

// Farthest finds the farthest neighbours. The job has no limits.
func (job Job) Farthest(ctx context.Context, run traverse.Run) (err error) {
	s := Search{job: job, far: true}
	if ctx != nil && job.prunesFarPoorly() {
		s.panels, err = panel.New(ctx, job.join.Queries(), job.searched, panel.Farthest, run.Workers)
	}
	defer s.Release()
	if err != nil {
		return err
	}
	return s.run(ctx, run)
}

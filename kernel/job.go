package kernel

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const leafSize = 64

// An account is the state of one column's sum, for every query in a node.
type account struct {
	value   float64 // the estimate for the references settled so far
	spent   float64 // a bound on its error
	settled float64 // a lower bound on their sum of |w| K
	lower   float64 // a lower bound on the sum of |w| K over all references
}

// A job is one summation: the state that its workers share.
type job struct {
	*Field
	join      tree.Join
	out       []float64
	accounts  []account // at node*columns + column
	seeds     []float64 // each query's own lower bounds, at position*columns + column
	centroids centroids // of the queries
	invalid   atomic.Bool

	seedRules, sumRules func(*traverse.Worker) traverse.Rules

	point *tree.Tree // the query of a one-point sum
	one   []float64  // and its result
}

var jobs sync.Pool

func (f *Field) newJob() *job {
	j, ok := jobs.Get().(*job)
	if !ok {
		j = new(job)
		j.seedRules = func(w *traverse.Worker) traverse.Rules { return seeder{j.newSummer(w)} }
		j.sumRules = func(w *traverse.Worker) traverse.Rules { return j.newSummer(w) }
	}
	j.Field = f
	return j
}

func (j *job) release() {
	j.Field, j.join, j.out = nil, tree.Join{}, nil
	j.centroids.reset(nil)
	jobs.Put(j)
}

// aim makes p the query of a one-point sum.
func (j *job) aim(p []float64) (err error) {
	t := j.references
	if j.one, err = t.Embed(j.one[:0], p); err != nil {
		return err
	}
	if j.point == nil || j.point.Dim() != t.Dim() || j.point.Space() != t.Space() {
		j.point, err = tree.New[float64](nil, t.Dim(), &tree.Options{Space: t.Space()})
		if err != nil {
			return err
		}
	}
	j.one = append(j.one[:0], p...)
	return j.point.Reset(j.one)
}

func (j *job) run(ctx context.Context, join tree.Join, out []float64, run traverse.Run) error {
	queries, m := join.Queries(), j.weights.columns
	if queries.Len() == 0 || j.references.Len() == 0 {
		clear(out)
		if run.Progress != nil && queries.Len() > 0 {
			run.Progress(queries.Len(), queries.Len())
		}
		return ctx.Err()
	}
	j.join, j.out = join, out
	j.accounts, j.seeds = memory.Resize(j.accounts, queries.Nodes()*m), memory.Resize(j.seeds, queries.Len()*m)
	j.centroids.reset(queries)
	j.invalid.Store(false)

	problem := traverse.Problem{Join: join, Rules: j.seedRules, QueryLeaf: leafSize, ReferenceLeaf: leafSize}
	if err := traverse.Dual(ctx, problem, traverse.Run{Workers: run.Workers}); err != nil {
		return err
	}
	j.openAccounts(queries.Root())
	problem.Rules = j.sumRules
	if err := traverse.Dual(ctx, problem, run); err != nil {
		return err
	}
	if j.invalid.Load() {
		return fmt.Errorf("%w: the kernel is negative, rising, NaN or infinite at some distance", tree.ErrArgument)
	}
	return nil
}

func (j *job) accountsOf(q tree.Node) []account {
	return j.accounts[int(q)*j.weights.columns:][:j.weights.columns]
}

// openAccounts carries the least seeds up from the leaves.
func (j *job) openAccounts(q tree.Node) []account {
	own := j.accountsOf(q)
	if queries := j.join.Queries(); queries.Count(q) > leafSize {
		left, right := queries.Children(q)
		a, b := j.openAccounts(left), j.openAccounts(right)
		for c := range own {
			own[c] = account{lower: min(a[c].lower, b[c].lower)}
		}
	}
	return own
}

// allowance is the error that a column's sum may still take on, given a lower bound for it.
func (j *job) allowance(c int, lower, spent float64) float64 {
	const underflow = 0.5e-300
	if j.eps == 0 {
		return 0
	}
	storage := j.references.Storage()
	return max(0, j.eps*lower+underflow*j.weights.mass[storage.Base[storage.Top]*j.weights.columns+c]-spent)
}

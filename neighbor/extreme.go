package neighbor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dualtree/dualtree/internal/check"
	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Pair is a query row and a reference row, and the distance between them.
type Pair struct {
	Query, Reference int
	Distance         float64
}

// PairOptions adjusts a search for one extreme pair. nil gives the defaults.
type PairOptions struct {
	traverse.Run
}

// ErrNoPair reports a join that has no pair to choose: a set is empty, or
// [tree.Others] has one point. It is also a [tree.ErrArgument].
var ErrNoPair = fmt.Errorf("%w: too few points to make a pair", tree.ErrArgument)

func checkPairs(ctx context.Context, join tree.Join) error {
	if err := cmp.Or(join.Check(), check.Context(ctx)); err != nil {
		return err
	}
	if queries, references := join.Queries().Len(), join.References().Len(); queries == 0 || references <= ownRows(join) {
		return fmt.Errorf("%w: %d queries and %d references", ErrNoPair, queries, references)
	}
	return ctx.Err()
}

// A claim is a query, with the reference that it prefers to all others.
type claim struct {
	squared          float64
	query, reference int
}

// A record is the best claim so far. Ties go to the lower query, so the last
// record does not depend on the order of the claims.
type record struct {
	claim
	greatest bool // whether a greater distance is better
}

// recordAt returns a record that any claim at that squared distance breaks.
func recordAt(squared float64, greatest bool) record {
	return record{claim{squared, math.MaxInt, math.MaxInt}, greatest}
}

// bar returns the squared distance that decides whether a query breaks the record.
// It must reach the bar if the greatest wins, and otherwise stay under it.
func (r *record) bar(query int) float64 {
	if query < r.query == r.greatest {
		return r.squared
	}
	return hit.JustAbove(r.squared)
}

// A contest is the record that a traversal's workers share.
type contest struct {
	join tree.Join

	mu     sync.Mutex
	record record
}

func (c *contest) current() record {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record
}

func (c *contest) offer(challenger claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := &c.record; challenger.squared >= r.bar(challenger.query) == r.greatest {
		r.claim = challenger
	}
}

// barFor returns the easiest bar that any query of a node has.
func (c *contest) barFor(q tree.Node) float64 {
	r := c.current()
	return r.bar(int(c.join.Queries().Storage().LeastRow[q]))
}

func positionOf(t *tree.Tree, row int) int { return slices.Index(t.Storage().Rows, int64(row)) }

// fewQueries cost less to search for than a start and a screen do.
const fewQueries = 4

// searchEach finishes a contest by offering every query's claim.
func (c *contest) searchEach(ctx context.Context, run traverse.Run, search func(s *screen, position int) claim) (Pair, error) {
	return c.run(ctx, traverse.Problem{Rules: func(w *traverse.Worker) traverse.Rules {
		return eachRules{screen: c.newScreen(w), search: search}
	}}, run)
}

type eachRules struct {
	sweep.KeepAll
	*screen
	search func(s *screen, position int) claim
}

func (r eachRules) Base(q tree.Node, _ []tree.Node) {
	r.load(q)
	r.challenge(func(position int) claim { return r.search(r.screen, position) })
}

// run finishes a contest that has been given a record to start from.
func (c *contest) run(ctx context.Context, p traverse.Problem, run traverse.Run) (Pair, error) {
	p.Join = c.join
	if err := traverse.Dual(ctx, p, run); err != nil {
		return Pair{}, err
	}
	return Pair{c.record.query, c.record.reference, c.join.Queries().Space().Distance(c.record.squared)}, nil
}

package neighbor

import (
	"context"
	"fmt"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// ballLeaf is the most queries in a batch.
const ballLeaf = 64

var errRadii = fmt.Errorf("%w: this call does not take the option Radii", tree.ErrArgument)

// balls is a join with a radius around each query.
type balls struct {
	join      tree.Join
	common    float64 // the threshold, unless there are radii
	radii     []float64
	inclusive bool
	panels    *panels // nil where the tree prunes
}

func newBalls(join tree.Join, radius float64, radii []float64, inclusive bool) (balls, error) {
	if err := join.Check(); err != nil {
		return balls{}, err
	}
	if err := checkFromZero("radius", radius); err != nil {
		return balls{}, err
	}
	switch queries := join.Queries().Len(); {
	case radii != nil && radius != 0:
		return balls{}, fmt.Errorf("%w: radius is %g, but must be 0 when each query has its own", tree.ErrArgument, radius)
	case radii != nil && len(radii) != queries:
		return balls{}, fmt.Errorf("%w: %d radii for %d queries", tree.ErrArgument, len(radii), queries)
	}
	for row, r := range radii {
		if err := checkFromZero("radius", r); err != nil {
			return balls{}, &tree.RowError{Row: row, Err: err}
		}
	}
	return balls{join, join.Queries().Space().Threshold(radius, inclusive), radii, inclusive, nil}, nil
}

// pack makes panels if they would be quicker than the tree. The caller releases them.
func (b *balls) pack(ctx context.Context, workers int) (err error) {
	if ctx != nil && b.prunesPoorly() {
		b.panels, err = newPanels(ctx, b.join.Queries(), b.join.References(), 1, workers)
	}
	return err
}

// walk gives each leaf of queries to a worker's rules.
func (b *balls) walk(ctx context.Context, run traverse.Run, rules func(*traverse.Worker) traverse.Rules) error {
	return traverse.Dual(ctx, traverse.Problem{Join: b.join, Rules: rules, QueryLeaf: ballLeaf}, run)
}

// threshold returns the squared distance that a query row's matches are under.
func (b *balls) threshold(row int) float64 {
	if b.radii == nil {
		return b.common
	}
	return b.join.Queries().Space().Threshold(b.radii[row], b.inclusive)
}

// oneBall is the question of a call for one point.
type oneBall struct {
	references *tree.Tree
	centre     []float64
	threshold  float64
	worker     traverse.Worker
}

func (b *oneBall) set(references *tree.Tree, p []float64, radius float64, radii []float64, inclusive bool) (err error) {
	if radii != nil {
		return errRadii
	}
	if err = checkFromZero("radius", radius); err != nil {
		return err
	}
	if b.centre, err = references.Embed(b.centre[:0], p); err != nil {
		return err
	}
	b.references, b.threshold, b.worker = references, references.Space().Threshold(radius, inclusive), traverse.Worker{}
	return nil
}

func (b *oneBall) loadInto(batch *batch, c sweep.Consumer) {
	batch.sweep.Bind(b.references.Storage(), &b.worker, c)
	batch.sweep.Load(purego.Columns{Data: b.centre, Stride: 1, Count: len(b.centre)}, 1)
	batch.ask(0, b.threshold)
}

func (b *oneBall) count(c *tallier) int {
	b.loadInto(&c.batch, c)
	c.tally()
	return int(c.counts[0])
}

// A batch sweeps the references for some of a run of queries.
type batch struct {
	sweep   sweep.Sweep
	asked   []int64
	scanner scanner // stands in for the tree if it has panels
}

func (b *batch) bind(job *balls, w *traverse.Worker, c sweep.Consumer) {
	b.sweep.Bind(job.join.References().Storage(), w, c)
	b.scanner.panels = job.panels
}

func (b *batch) unbind() {
	b.sweep.Bind(nil, nil, nil)
	b.scanner.panels, b.scanner.probes.Points = nil, purego.Columns{}
}

// loadLeaf makes a node's queries the batch, and returns their rows.
func (b *batch) loadLeaf(queries *tree.Tree, q tree.Node) []int64 {
	start, end := queries.Span(q)
	b.sweep.Load(queries.Storage().From(start), end-start)
	return queries.Storage().Rows[start:end]
}

// ask adds a query to the next run. Queries are added in ascending order.
func (b *batch) ask(query int, threshold float64) {
	b.sweep.Bound[query], b.asked = threshold, append(b.asked, sweep.Visit(query, 0))
}

func (b *batch) run() {
	if b.scanner.panels == nil {
		b.sweep.FromTop(b.asked)
	} else if len(b.asked) > 0 {
		b.scanner.scan(&b.sweep, b.asked)
	}
	b.asked = b.asked[:0]
}

// A lister lists the references in a batch of balls. It hands them over as their
// queries finish, so it holds little more than one query's hits at a time.
type lister struct {
	batch
	hits  hitList
	ends  []int64
	runs  []hitRun
	taker interface{ take(runs []hitRun) }
}

// A hitRun places one query's hits in a list.
type hitRun struct{ query, start, end int }

// list gives the taker each query's run once. It may leave out empty ones.
func (l *lister) list() {
	l.hits.n, l.runs, l.ends = 0, l.runs[:0], memory.Resize(l.ends, len(l.sweep.Bound))
	l.run()
	if len(l.runs) > 0 {
		l.taker.take(l.runs)
	}
}

func (l *lister) Blocks(visits []int64) {
	t, hits := l.sweep.Tree, &l.hits
	first, _ := sweep.Unpack(visits[0])
	last, _ := sweep.Unpack(visits[len(visits)-1])
	l.makeRoom(first)
	clear(l.ends[first : last+1])
	hits.reserve(len(visits) * purego.Lanes)
	start := hits.n
	hits.n = cpu.Collect(&hits.Hits, start, l.ends, visits, &l.sweep.Probes, &t.Points, t.Rows)
	for query := first; query <= last; query++ {
		end := int(l.ends[query])
		if end <= start {
			continue
		}
		if n := len(l.runs); n > 0 && l.runs[n-1].query == query {
			l.runs[n-1].end = end
		} else {
			l.runs = append(l.runs, hitRun{query, start, end})
		}
		start = end
	}
}

// makeRoom hands over the queries before the current one, and drops their hits.
func (l *lister) makeRoom(current int) {
	done, hits := len(l.runs), &l.hits
	if done > 0 && l.runs[done-1].query == current {
		done--
	}
	if done == 0 {
		return
	}
	l.taker.take(l.runs[:done])
	from := l.runs[done-1].end
	copy(hits.Squared, hits.Squared[from:hits.n])
	hits.n, l.runs = copy(hits.Rows, hits.Rows[from:hits.n]), l.runs[:0]
	if hits.n > 0 {
		l.runs = append(l.runs, hitRun{current, 0, hits.n})
	}
}

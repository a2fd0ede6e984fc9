package lattice

import (
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/series"
	"github.com/dualtree/dualtree/purego"
)

const (
	// samples of the queries stand for all of them in the choice of a grid.
	samples = 128
	// leastPairs could not repay that choice.
	leastPairs = 1 << 22
	// A grid has at most this many cells for each point of the larger set, and a few more.
	cellsPerPoint, spareCells = 12, 1 << 20
)

// Draft returns a grid's estimates for a join, with an error in K of a part relative
// plus absolute. It returns nil if a traversal should be quicker.
func Draft(queries, references *flat.Tree, h, relative, absolute float64) series.Draft {
	dim := references.Points.Count
	if dim < 2 || dim > 3 || min(queries.Len, references.Len) < samples || float64(queries.Len)*float64(references.Len) < leastPairs {
		return nil
	}
	p := planner{grid: grid{queries: queries, references: references, h: h, axes: make([]axis, dim)}}
	for axis, period := range references.Points.Metric.Periods {
		if period != purego.Open {
			p.axes[axis].period = period
		}
	}
	if !p.share(min(relative, 0.25), absolute) {
		return nil
	}
	p.poly = p.budget.poly
	p.survey()
	// Outliers would stretch the grid, so some may be left to the traversal.
	for _, trimmed := range [...]int{0, 1, 2, 5, 13} {
		p.weigh(p.serve(trimmed))
	}
	if p.axes = p.best; p.best == nil {
		return nil
	}
	return p.sum
}

// A planner tries out grids. Its costs are in nanoseconds with AVX-512.
type planner struct {
	grid
	budget  budget
	designs []design

	sampled, sorted [3][]float64     // by axis
	costs           [samples]float64 // of traversing, for all the queries that a sample stands for

	best   []axis
	saving float64
}

// share sets aside the rounding error, and reports whether any design fits in the rest.
func (p *planner) share(relative, absolute float64) bool {
	// In units of 2^-53, a term takes under 400 roundings from the sums of the smoothing and
	// gathering, and under 1100 from its nine factors, whose exponents magnify theirs.
	const unit, eachTerm = 0x1p-53, 1500
	additions := float64(p.references.Len)
	if p.inRuns = unit*additions > relative/8; p.inRuns {
		additions = min(additions, runSize+2)
	}
	whole := newBudget(len(p.axes), relative, absolute)
	rounding := unit * (eachTerm + additions)
	for _, a := range p.axes {
		if a.period > 0 && a.period/2 < whole.reach()*p.h { // a grid sums every image, and only the nearest may count
			return false
		}
		rounding += unit * 8 * a.period / p.h * whole.reach() // images are rounded to an ulp of the period
	}
	if rounding > relative/2 {
		return false
	}
	p.budget = newBudget(len(p.axes), relative-rounding, absolute)
	p.designs = p.budget.designs(nil)
	return len(p.designs) > 0
}

func sample(dst []float64, t *flat.Tree, axis int) []float64 {
	for i := range int64(samples) {
		// The second term keeps samples from falling at one place in every node.
		dst = append(dst, t.Column(axis)[(i*int64(t.Len)+i*2654435761%int64(t.Len))/samples])
	}
	return dst
}

// survey guesses what a traversal would cost. It sums directly where references are sparse,
// and where they are dense it takes series, whose translations many points share.
func (p *planner) survey() {
	for axis := range p.axes {
		p.sampled[axis] = sample(nil, p.queries, axis)
		p.sorted[axis] = slices.Sorted(slices.Values(p.sampled[axis]))
	}
	pairCost := 0.125 * float64(len(p.axes))
	window := float64(p.designs[len(p.designs)/2].window)
	point, crest := 1.8*window, 12*window
	if len(p.axes) == 3 {
		point, crest = 0.6*window*window, 25*window*window
	}
	crest *= math.Pow(max(p.budget.aliasing/17, 1), 4) // under an eps of 1e-6, rounding confines series to small boxes
	ratio := float64(p.references.Len) / float64(p.queries.Len)
	for i := range p.costs {
		pairs := p.neighbours(i)
		direct, expanded := min(pairCost*(400+pairs), 20+0.18*float64(p.references.Len)), point*(1+ratio)/2+crest*crest/(pairCost*pairs)*ratio
		p.costs[i] = min(direct, expanded) * float64(p.queries.Len) / samples
	}
}

// neighbours guesses how many references a direct sum would take in, from a node near a sample.
func (p *planner) neighbours(i int) float64 {
	t, span := p.references, 2*p.h*math.Sqrt(2*p.budget.aliasing)
	gap := func(node int) (squared float64) {
		for axis := range p.axes {
			lo, hi := t.Box(node, axis)
			offset := max(lo-p.sampled[axis][i], p.sampled[axis][i]-hi, 0)
			squared += offset * offset
		}
		return squared
	}
	height, index := t.Top, 0
	for height > 0 {
		if _, width := t.Widest(t.Base[height] + index); width <= span {
			break
		}
		height, index = height-1, 2*index
		if left := t.Base[height] + index; gap(left+1) < gap(left) {
			index++
		}
	}
	// The node's density is taken to hold a little way beyond it, or without end if it is the whole.
	start, end := t.Span(height, index)
	pairs, furthest := float64(end-start)/2, 2.5
	if end-start == t.Len {
		furthest = 100
	}
	for axis := range p.axes {
		lo, hi := t.Box(t.Base[height]+index, axis)
		pairs *= min(span/(hi-lo), furthest)
	}
	return pairs
}

// serve fits the axes to all but some samples at each end, and returns what a traversal
// would cost for the queries within them.
func (p *planner) serve(trimmed int) (saved float64) {
	reach := p.budget.reach() * p.h
	for axis := range p.axes {
		a := &p.axes[axis]
		if a.served.lo, a.served.hi = p.queries.Box(p.queries.Base[p.queries.Top], axis); trimmed > 0 {
			a.served = interval{p.sorted[axis][trimmed-1], p.sorted[axis][samples-trimmed]}
		}
		lo, hi := p.references.Box(p.references.Base[p.references.Top], axis)
		a.covered = interval{min(max(lo-a.period, a.served.lo-reach), a.served.lo), max(min(hi+a.period, a.served.hi+reach), a.served.hi)}
	}
	for i, cost := range p.costs {
		for axis, a := range p.axes {
			if x := p.sampled[axis][i]; trimmed > 0 && (x <= a.served.lo || x >= a.served.hi) {
				cost = -math.Abs(cost) // it also keeps its neighbours in the traversal
			}
		}
		saved += cost
	}
	return saved
}

// weigh tries the designs on the axes as they are fitted.
func (p *planner) weigh(saved float64) {
	last := len(p.axes) - 1
	for i, columns := range p.designs {
		padded := memory.Padded(columns.window)
		if i+1 < len(p.designs) && p.designs[i+1].window <= padded {
			continue
		}
		p.axes[last].design, p.axes[last].window = columns, padded
		for _, d := range p.designs {
			for axis := range last {
				p.axes[axis].design = d
			}
			if saving := saved - p.cost(); saving > p.saving {
				p.best, p.saving = append(p.best[:0], p.axes...), saving
			}
		}
	}
}

// cost is infinite for a grid that is too large.
func (p *planner) cost() float64 {
	queries, references := float64(p.queries.Len), float64(p.references.Len)
	cells, blocks, taps := p.layOut(), 1.0/flat.Lanes, 0.0
	for _, a := range p.axes {
		if a.period > 0 {
			references *= max(1, (a.covered.hi-a.covered.lo)/a.period)
		}
		blocks, taps = blocks*float64(a.window), taps+float64(a.taps)
	}
	if cells *= float64(p.copies()); cells > min(cellsPerPoint*max(queries, references)+spareCells, 1<<28) {
		return math.Inf(1)
	}
	return (queries+references)*7*float64(len(p.axes)) + blocks*(0.6*references+0.35*queries) + cells*(2+taps/20)
}

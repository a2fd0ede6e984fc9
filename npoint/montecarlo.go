package npoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// SampleOptions adjusts [SampleTuples]. nil gives the defaults.
type SampleOptions struct {
	TupleOptions
	// Confidence is the least probability that the interval holds the truth. The default is 0.95.
	Confidence float64
	// Seed picks the random draws, which do not depend on the number of workers.
	Seed uint64
}

// A TupleEstimate is the result of [SampleTuples].
type TupleEstimate struct {
	Matcher Matcher
	// Weight estimates the weight of the tuples that fit, which without weights is
	// their number. Low and High are the ends of its interval.
	Weight, Low, High float64
	// TotalWeight is that of all tuples, whatever their shape.
	TotalWeight float64
	// Draws is the number of random tuples behind the estimate. It is 0 if counting
	// was quicker, and the estimate is then exact.
	Draws int64
}

// SampleTuples estimates what [Tuples] counts. With the stated confidence the
// estimate is within eps times the truth, and the interval holds the truth.
// Weights must not be negative, and eps is from 0 (exact) up to 1.
//
// Its time depends on how rare the shape is among the tuples that the tree cannot
// rule out, and little on the number of points. It takes turns with an exact
// count, so it ends, within several times that count's time, even if nothing fits.
func SampleTuples(ctx context.Context, sets []Set, matcher Matcher, eps float64, opts *SampleOptions) (*TupleEstimate, error) {
	if opts == nil {
		opts = new(SampleOptions)
	}
	c, err := newCensus(sets, []Matcher{matcher}, opts.Pinned)
	if err != nil {
		return nil, err
	}
	confidence := cmp.Or(opts.Confidence, 0.95)
	if err := checkSampling(ctx, sets, eps, confidence); err != nil {
		return nil, err
	}
	s := &sampler{census: c, run: opts.Run, seed: opts.Seed}
	out, err := s.estimate(ctx, eps, hitsNeeded(eps, confidence))
	if err != nil {
		return nil, err
	}
	out.Matcher = append(out.Matcher, matcher...)
	_, out.TotalWeight = c.value(c.total())
	return out, nil
}

func checkSampling(ctx context.Context, sets []Set, eps, confidence float64) error {
	switch {
	case ctx == nil:
		return fmt.Errorf("%w: nil context", tree.ErrArgument)
	case !(eps >= 0 && eps < 1):
		return fmt.Errorf("%w: eps %g is not from 0 up to 1", tree.ErrArgument, eps)
	case !(confidence > 0 && confidence < 1):
		return fmt.Errorf("%w: confidence %g is not between 0 and 1", tree.ErrArgument, confidence)
	}
	for i, s := range sets {
		for row, w := range s.Weights {
			if w < 0 {
				err := fmt.Errorf("%w: weight %g is negative, so tuples cannot be drawn by weight", tree.ErrArgument, w)
				return fmt.Errorf("set %d: %w", i, &tree.RowError{Row: row, Err: err})
			}
		}
	}
	return nil
}

// tooManyHits is more hits than could ever be drawn.
const tooManyHits = 1 << 44

// hitsNeeded returns a k for which (k-1)/G is within eps of 1 with the given
// confidence, where G has the distribution Gamma(k, 1).
func hitsNeeded(eps, confidence float64) int64 {
	lo, hi := int64(2), int64(tooManyHits)
	for lo < hi {
		k := min(lo+(hi-lo)/2, 2*lo)
		shape := float64(k)
		if mathext.GammaIncReg(shape, (shape-1)/(1+eps))+mathext.GammaIncRegComp(shape, (shape-1)/(1-eps)) <= 1-confidence {
			hi = k
		} else {
			lo = k + 1
		}
	}
	return hi
}

const (
	// drawWork is an exact count's allowance for each pilot draw, which takes about as long.
	drawWork = 48
	// pilotShare is how many times more hits the estimate may need than a pilot found.
	pilotShare = 16
)

// estimate gives an exact count, the frontier and a pilot sample twice the time in
// each round, until the count ends or the pilot shows that sampling soon will.
// Pilots only decide that: using their draws would bias the estimate.
func (s *sampler) estimate(ctx context.Context, eps float64, hits int64) (*TupleEstimate, error) {
	for batches := int64(1); ; batches *= 2 {
		work := batches * batchDraws * drawWork
		if hits == tooManyHits {
			work = math.MaxInt64
		}
		if weight, err := s.countWithin(ctx, work); err == nil {
			return &TupleEstimate{Weight: weight, Low: weight, High: weight}, nil
		} else if !errors.Is(err, errOverBudget) {
			return nil, err
		}
		if err := s.refine(ctx, batches*batchDraws/4); err != nil {
			return nil, err
		}
		if s.undecided() == 0 {
			return &TupleEstimate{Weight: s.settled, Low: s.settled, High: s.settled}, nil
		}
		found, err := s.pilot(ctx, batches)
		if err != nil {
			return nil, err
		}
		if found >= max(hits/pilotShare, 4) {
			return s.sample(ctx, eps, hits, float64(found)/float64(batches))
		}
	}
}

var errOverBudget = errors.New("over budget")

// countWithin counts exactly, unless that is more than the given work.
func (s *sampler) countWithin(ctx context.Context, work int64) (weight float64, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	run := s.run
	if work < math.MaxInt64 {
		run.Progress = nil
	}
	var spent atomic.Int64
	sums, err := s.count(ctx, run, func(more int64) {
		if spent.Add(more) > work {
			stop(errOverBudget)
		}
	})
	if err != nil && errors.Is(context.Cause(ctx), errOverBudget) {
		return 0, errOverBudget
	}
	_, weight = s.value(&sums[0])
	return weight, err
}

// sample draws until it has k hits. If that takes n draws that each hit with
// probability p, and Y is drawn from Gamma(n, 1), then pY has the distribution
// Gamma(k, 1) whatever p is. So the confidence is exact, however rare the hits.
func (s *sampler) sample(ctx context.Context, eps float64, k int64, hitsPerBatch float64) (*TupleEstimate, error) {
	draws, err := s.drawsUntil(ctx, k, hitsPerBatch)
	if err != nil {
		return nil, err
	}
	y := distuv.Gamma{Alpha: float64(draws), Beta: 1, Src: rand.NewPCG(s.seed, math.MaxUint64)}.Rand()
	weight := func(scale float64) float64 { return s.settled + s.undecided()*min(1, float64(k-1)/y/scale) }
	return &TupleEstimate{Weight: weight(1), Low: weight(1 + eps), High: weight(1 - eps), Draws: draws}, nil
}

// A surveyor is the rules that list the undecided tuples of nodes.
type surveyor struct {
	scorer
	frontier *frontier
}

func (s *surveyor) Base(t *traverse.Tuple) {
	// Slots are drawn independently, so a set comes up once in each order of its node's copies.
	mass := 1.0
	for slot, copies := range s.distinct(&t.Nodes) {
		weight := float64(s.trees[slot].Count(t.Nodes[slot]))
		if s.masses != nil {
			weight = s.masses[slot].subsets[t.Nodes[slot]][1]
		}
		for i := range copies {
			mass *= weight / float64(i+1)
		}
	}
	if f := s.frontier; mass > 0 {
		f.strata, f.cumulative = append(f.strata, t.Nodes), append(f.cumulative, f.undecided()+mass)
	}
}

func (s *surveyor) Finish() { _, s.frontier.settled = s.value(&s.sums[0]) }

// A frontier is where a traversal stands at some size of leaf.
type frontier struct {
	leaf       int
	settled    float64 // the weight known to fit
	strata     []nodeTuple
	cumulative []float64 // the weight of the strata up to and including each
}

func (f *frontier) undecided() float64 {
	if len(f.cumulative) == 0 {
		return 0
	}
	return f.cumulative[len(f.cumulative)-1]
}

// refine halves the frontier's leaves while that cannot make more strata than most.
func (s *sampler) refine(ctx context.Context, most int64) error {
	const maxStrata, leastLeaf = 1 << 19, 8
	if s.leaf == 0 {
		for _, t := range s.trees {
			s.leaf = max(s.leaf, t.Len(), 2*leastLeaf)
		}
	}
	for s.leaf > leastLeaf && int64(len(s.strata))<<len(s.trees) <= min(most, maxStrata) {
		s.frontier = frontier{leaf: s.leaf - s.leaf/2, strata: s.strata[:0], cumulative: s.cumulative[:0]}
		// One worker keeps the strata in a fixed order.
		err := s.walk(ctx, s.leaf, traverse.Run{Workers: 1, Stats: s.run.Stats}, func(*traverse.Worker) traverse.TupleRules {
			return &surveyor{s.scorer(), &s.frontier}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

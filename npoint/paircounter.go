package npoint

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// pairLeaf is eight blocks, whose boxes one vector tests.
const pairLeaf = purego.Lanes * purego.Lanes

// A pairJob counts the pairs of one pair of sets after another.
type pairJob struct {
	bins *pairBins
	run  traverse.Run

	mu       sync.Mutex
	counters []*pairCounter
}

// add adds the pairs of two sets to some histograms.
func (j *pairJob) add(ctx context.Context, q, r *pairSet, to ...*Histogram) error {
	for _, h := range to {
		h.Total += q.pairWeight(r)
	}
	if j.run.Progress == nil && (q.Len() == 0 || r.Len() == 0 || j.bins.apart(q, r)) {
		return ctx.Err()
	}
	busy := 0
	err := traverse.Dual(ctx, traverse.Problem{
		Join: tree.Cross(q.Tree, r.Tree),
		Rules: func(w *traverse.Worker) traverse.Rules {
			j.mu.Lock()
			defer j.mu.Unlock()
			if busy++; busy > len(j.counters) {
				j.counters = append(j.counters, newPairCounter(j.bins))
			}
			c := j.counters[busy-1]
			c.bind(q, r, w)
			return c
		},
		QueryLeaf: pairLeaf, ReferenceLeaf: pairLeaf,
	}, j.run)
	for _, c := range j.counters[:busy] {
		c.emptyInto(to)
	}
	return err
}

// apart reports whether two sets are too far apart for any pair to count.
func (b *pairBins) apart(q, r *pairSet) bool {
	near, _ := q.NodeBounds(q.Root(), r.Tree, r.Root())
	return near >= b.limit
}

// A pairCounter is one worker's rules. Within one set, a query meets only the
// references before it in tree order.
type pairCounter struct {
	*pairBins
	q, r   *pairSet
	worker *traverse.Worker
	// Pairs of leaves that no period can bring closer go to plain, which is quicker.
	plain, wrapping blockQueue
	periods         []float64
	harvest         purego.Harvest

	// counts has purego.Copies values for each slot, lanes has a block, and weights one.
	counts, lanes []int64
	weights       []float64
	windows       []float64 // the thresholds, padded
}

func newPairCounter(b *pairBins) *pairCounter {
	c := &pairCounter{pairBins: b, plain: newBlockQueue(b), wrapping: newBlockQueue(b), weights: make([]float64, b.slots())}
	room := func() []float64 { return make([]float64, harvestVisits*pairLeaf+purego.Lanes) }
	c.harvest = purego.Harvest{Limit: b.limit, Floor: b.rows.table.Floor, Rows: room(), Columns: room(), Weights: room()}
	if b.columns != nil {
		c.counts = make([]int64, b.slots())
		return c
	}
	c.counts, c.lanes = make([]int64, purego.Copies*b.slots()), make([]int64, (b.slots()+purego.Window)*purego.Lanes)
	c.windows = slices.Concat(b.rows.thresholds, slices.Repeat([]float64{math.Inf(1)}, purego.Window))
	return c
}

func (c *pairCounter) bind(q, r *pairSet, w *traverse.Worker) {
	c.q, c.r, c.worker = q, r, w
	c.harvest.QueryWeights, c.harvest.PointWeights = q.weights, r.weights
	c.periods = r.Storage().Points.Metric.Periods
	c.plain.bind(q, r, nil)
	c.wrapping.bind(q, r, c.periods)
}

// emptyInto moves the worker's counts to some histograms.
func (c *pairCounter) emptyInto(to []*Histogram) {
	for bin := range c.size() {
		slot, n := c.slotOf(bin), int64(0)
		for i := slot; i < len(c.counts); i += c.slots() {
			n += c.counts[i]
		}
		for lane := 0; c.lanes != nil && lane < purego.Lanes; lane++ {
			n += c.lanes[slot*purego.Lanes+lane]
		}
		for _, h := range to {
			h.Counts[bin] += n
			if h.Weights[bin] += c.weights[slot]; c.q.weights == nil {
				h.Weights[bin] = float64(h.Counts[bin])
			}
		}
	}
	clear(c.counts)
	clear(c.lanes)
	clear(c.weights)
}

func (c *pairCounter) Score(q tree.Node, pairs *traverse.Pairs) {
	start, end := c.q.Span(q)
	for i, r := range pairs.Nodes {
		if i%1024 == 1023 && c.worker.Stopped() {
			return
		}
		near, far := pairs.Near[i], pairs.Far[i]
		from, to := c.r.Span(r)
		if near >= c.limit || far < c.least || c.q == c.r && from >= end || c.outsideCylinder(q, r) {
			pairs.Verdicts[i] = traverse.Done
			continue
		}
		var low, high int
		if c.columns == nil {
			low, high = c.rows.slot(near), c.rows.slot(far)
		}
		switch {
		case c.columns == nil && low == high && (c.q != c.r || to <= start):
			c.takeWhole(low, q, r, int64(end-start)*int64(to-from))
		case end-start <= pairLeaf && to-from <= pairLeaf:
			c.leaves(q, r, low, high)
			c.worker.Stats.Prunes-- // done, but not whole
		default:
			continue
		}
		pairs.Verdicts[i] = traverse.Done
	}
}

// Base has no references left: Score takes pairs of leaves while it has their bounds.
func (c *pairCounter) Base(tree.Node, []tree.Node) {
	c.drain(&c.plain)
	c.drain(&c.wrapping)
}

func (c *pairCounter) takeWhole(slot int, q, r tree.Node, pairs int64) {
	c.counts[slot] += pairs
	if c.q.weights != nil {
		c.weights[slot] += c.q.sums[q] * c.r.sums[r]
	}
}

// outsideCylinder reports whether two nodes are out of range in rp or in pi along an axis.
func (c *pairCounter) outsideCylinder(q, r tree.Node) bool {
	if c.columns == nil || c.sight.Polar == 1 || c.sight.Axis == purego.Midpoint {
		return false
	}
	metric, across := &c.r.Storage().Points.Metric, 0.0
	for axis := range c.q.Axes() {
		lo, hi := c.q.Box(q, axis)
		otherLo, otherHi := c.r.Box(r, axis)
		if gap, _ := metric.Offsets(axis, lo, hi, otherLo, otherHi); axis != c.sight.Axis {
			across = metric.Add(across, gap)
		} else if gap >= c.columns.limit() {
			return true
		}
	}
	return across >= c.rows.limit()
}

// wraps reports whether any pair of two nodes might be nearer through a period.
func (c *pairCounter) wraps(q, r tree.Node) bool {
	for axis, period := range c.periods {
		lo, hi := c.q.Box(q, axis)
		otherLo, otherHi := c.r.Box(r, axis)
		if hi-otherLo > period/2 || otherHi-lo > period/2 {
			return true
		}
	}
	return false
}

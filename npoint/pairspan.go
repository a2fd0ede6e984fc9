package npoint

import (
	"math"

	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// sightMargin covers the rounding of rp, pi and mu, in any dimension.
const sightMargin = 1e-9

// An interval holds the least and the greatest that some values can be.
type interval struct{ least, most float64 }

// A slotSpan holds the first and the last slot that some values can fall in.
type slotSpan struct{ low, high int }

func (s slotSpan) single() bool { return s.low == s.high }

func (r *ruler) span(e interval) slotSpan { return slotSpan{r.slot(e.least), r.slot(e.most)} }

// misses reports whether none of the slots is a bin.
func (r *ruler) misses(s slotSpan) bool { return s.high == 0 || s.low > r.bins() }

// spans bounds the slots of the pairs of two nodes, given their squared distances.
func (c *pairCounter) spans(q, r tree.Node, squared interval) (rows, columns slotSpan, inRange bool) {
	if c.columns == nil {
		return c.rows.span(squared), slotSpan{}, true
	}
	row, column := c.gridIntervals(q, r, squared)
	rows, columns = c.rows.span(row), c.columns.span(column)
	return rows, columns, !c.rows.misses(rows) && !c.columns.misses(columns)
}

// gridIntervals bounds what [purego.Sight.Split] gives for the pairs of two nodes.
func (c *pairCounter) gridIntervals(q, r tree.Node, squared interval) (row, column interval) {
	queries, points := c.q.Storage(), c.r.Storage()
	if squared.least == squared.most && c.q.coincident(q) && c.r.coincident(r) {
		start, _ := c.q.Span(q)
		from, _ := c.r.Span(r)
		x, y, _ := c.sight.Split(&queries.Points, start, &points.Points, from)
		return interval{x, x}, interval{y, y}
	}
	if c.sight.Axis == purego.Midpoint {
		if c.sight.Polar == 1 {
			return squared, interval{0, 1}
		}
		return interval{0, squared.most}, interval{0, math.Inf(1)}
	}
	var across, along interval
	metric := &points.Points.Metric
	for axis := range c.q.Axes() {
		lo, hi := c.q.Box(q, axis)
		otherLo, otherHi := c.r.Box(r, axis)
		if least, most := metric.Offsets(axis, lo, hi, otherLo, otherHi); axis == c.sight.Axis {
			along = interval{least, most}
		} else {
			across = interval{metric.Add(across.least, least), metric.Add(across.most, most)}
		}
	}
	if c.sight.Polar == 1 {
		return squared, muInterval(across, along)
	}
	return across, along
}

// muInterval bounds mu, which rises with pi and falls with rp squared.
func muInterval(across, along interval) interval {
	const underflowing = 1e-290 // a sum of squares below this may have lost precision
	switch {
	case along.most == 0:
		return interval{}
	case across.least+along.least*along.least < underflowing:
		return interval{0, 1}
	}
	mu := func(along, across float64) float64 { return along / math.Sqrt(along*along+across) }
	return interval{mu(along.least, across.most) * (1 - sightMargin), min(mu(along.most, across.least)*(1+sightMargin), 1)}
}

// coincident reports whether a node's points are all in one place.
func (s *pairSet) coincident(n tree.Node) bool {
	_, width := s.Storage().Widest(int(n))
	return width == 0
}

package npoint

import (
	"context"

	"github.com/dualtree/dualtree/traverse"
)

// A pairJob counts the pairs of one or more pairs of sets.
type pairJob struct {
	bins *pairBins
	run  traverse.Run
}

// add adds the pairs of two sets to some histograms.
func (j *pairJob) add(ctx context.Context, q, r *pairSet, to ...*Histogram) error {
	b := j.bins
	counts, weights := make([]int64, b.slots()), make([]float64, b.slots())
	for i := range q.Len() {
		for k := range r.Len() {
			if q == r && k >= i {
				break
			}
			slot, w := b.rows.slot(q.SquaredDistance(i, r.Tree, k)), 1.0
			if b.columns != nil {
				row, column, _ := b.sight.Split(&q.Storage().Points, i, &r.Storage().Points, k)
				slot = b.rows.slot(row)*b.width() + b.columns.slot(column)
			}
			if q.weights != nil {
				w = q.weights[i] * r.weights[k]
			}
			counts[slot]++
			weights[slot] += w
		}
	}
	for _, h := range to {
		h.Total += q.pairWeight(r)
		for bin := range h.Counts {
			h.Counts[bin] += counts[b.slotOf(bin)]
			h.Weights[bin] += weights[b.slotOf(bin)]
		}
	}
	return ctx.Err()
}

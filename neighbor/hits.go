package neighbor

import (
	"slices"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/quantile"
	"github.com/dualtree/dualtree/purego"
)

// A hitList gathers the references found near queries, and sorts runs of them.
type hitList struct {
	purego.Hits
	n int

	ranks   [purego.MaxRanked * 3 / 4]int64
	scratch []float64
}

type hit struct {
	squared float64
	row     int64
}

// reserve makes room for some more hits, and a block to spare.
func (l *hitList) reserve(hits int) {
	if need := l.n + hits + purego.Lanes; need > len(l.Rows) {
		l.grow(2 * need)
	}
}

func (l *hitList) grow(size int) {
	l.Squared = append(l.Squared, make([]float64, size-len(l.Squared))...)
	l.Rows = append(l.Rows, make([]int64, size-len(l.Rows))...)
}

// thin drops from a long run the hits beyond its k nearest and their ties, and
// returns its new end. Sorting a short run outright is quicker.
func (l *hitList) thin(start, end, k int) int {
	if end-start <= k+k/8+40 {
		return end
	}
	return l.partition(start, end, justAbove(l.nth(start, end, k-1)))
}

// sortTo adds to dst the first k of a run, in sorted order. It may reorder the run.
func (l *hitList) sortTo(dst *hitList, start, end, k int) {
	dst.reserve(end - start)
	l.sort(dst, dst.n, start, end)
	dst.n += min(end-start, k)
}

// sort writes a run to a place in dst. It halves a long one, as ranking compares all pairs.
func (l *hitList) sort(dst *hitList, at, start, end int) {
	if end-start <= len(l.ranks) {
		cpu.Order(&purego.Hits{Squared: dst.Squared[at:], Rows: dst.Rows[at:]}, &l.Hits, start, end, l.ranks[:])
		return
	}
	median := l.nth(start, end, (end-start)/2)
	tied := l.partition(start, end, median)
	over := l.partition(tied, end, justAbove(median))
	l.sort(dst, at, start, tied)
	slices.Sort(l.Rows[tied:over])
	copy(dst.Squared[at+tied-start:], l.Squared[tied:over])
	copy(dst.Rows[at+tied-start:], l.Rows[tied:over])
	l.sort(dst, at+over-start, over, end)
}

// nth returns the squared distance that sorting a run would put at an index.
func (l *hitList) nth(start, end, index int) float64 {
	l.scratch = memory.Resize(l.scratch, end-start)
	return quantile.Select(l.Squared[start:end], l.scratch, index)
}

// partition moves a run's hits that are under a bound to its front, and returns their end.
func (l *hitList) partition(start, end int, bound float64) int {
	squared, rows, n := l.Squared[start:end], l.Rows[start:end], 0
	for i, d := range squared {
		squared[i], squared[n] = squared[n], d
		rows[i], rows[n] = rows[n], rows[i]
		n += oneIf(d < bound)
	}
	return start + n
}

func (l *hitList) push(h hit) {
	l.reserve(1)
	l.Squared[l.n], l.Rows[l.n] = h.squared, h.row
	l.n++
}

// keepRows drops the hits from start on whose rows fail a filter.
func (l *hitList) keepRows(start int, filter func(row int) bool) {
	end := l.n
	l.n = start
	for i := start; i < end; i++ {
		if filter(int(l.Rows[i])) {
			l.push(hit{l.Squared[i], l.Rows[i]})
		}
	}
}

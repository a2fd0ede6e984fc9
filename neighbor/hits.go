package neighbor

import (
	"cmp"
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

	ranks   [purego.MaxRanked]int64
	scratch []float64
	pairs   []hit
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
	squared, rows := l.Squared[start:end], l.Rows[start:end]
	l.scratch = memory.Resize(l.scratch, len(squared))
	kth, n := quantile.Select(squared, l.scratch, k-1), 0
	for i, d := range squared {
		squared[n], rows[n] = d, rows[i]
		if d <= kth {
			n++
		}
	}
	return start + n
}

// sortTo adds to dst the first k of a run, in sorted order.
func (l *hitList) sortTo(dst *hitList, start, end, k int) {
	dst.reserve(end - start)
	room := purego.Hits{Squared: dst.Squared[dst.n:], Rows: dst.Rows[dst.n:]}
	if end-start <= purego.MaxRanked {
		cpu.Order(&room, &l.Hits, start, end, l.ranks[:])
	} else {
		l.sortLong(room, start, end)
	}
	dst.n += min(end-start, k)
}

func (l *hitList) sortLong(dst purego.Hits, start, end int) {
	l.pairs = l.pairs[:0]
	for i := start; i < end; i++ {
		l.pairs = append(l.pairs, hit{l.Squared[i], l.Rows[i]})
	}
	slices.SortFunc(l.pairs, func(a, b hit) int {
		if a.squared != b.squared {
			return cmp.Compare(a.squared, b.squared)
		}
		return cmp.Compare(a.row, b.row)
	})
	for i, h := range l.pairs {
		dst.Squared[i], dst.Rows[i] = h.squared, h.row
	}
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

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

	sorted  purego.Hits
	ranks   [purego.MaxRanked]int64
	scratch []float64
	pairs   []hit
}

type hit struct {
	squared float64
	row     int64
}

// reserve makes room for the hits of some more visits.
func (l *hitList) reserve(visits int) {
	if need := l.n + (visits+1)*purego.Lanes; need > len(l.Rows) {
		l.Squared = append(l.Squared, make([]float64, 2*need-len(l.Rows))...)
		l.Rows = append(l.Rows, make([]int64, 2*need-len(l.Rows))...)
	}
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

// best returns the first k of a run in sorted order. They last until the next call.
func (l *hitList) best(start, end, k int) purego.Hits {
	n, sorted := end-start, &l.sorted
	if n > len(sorted.Rows) {
		sorted.Squared, sorted.Rows = make([]float64, 2*n), make([]int64, 2*n)
	}
	if n <= purego.MaxRanked {
		cpu.Order(sorted, &l.Hits, start, end, l.ranks[:])
	} else {
		l.sortLong(start, end)
	}
	n = min(n, k)
	return purego.Hits{Squared: sorted.Squared[:n], Rows: sorted.Rows[:n]}
}

func (l *hitList) sortLong(start, end int) {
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
		l.sorted.Squared[i], l.sorted.Rows[i] = h.squared, h.row
	}
}

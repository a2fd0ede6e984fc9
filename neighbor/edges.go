package neighbor

import (
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/memory"
)

// An edge joins two rows. Its weight is the greatest of its squared distance and
// its ends' squared core distances.
type edge struct {
	weight, squared float64
	low, high       int32
}

var noEdge = edge{weight: math.MaxFloat64}

func newEdge(weight, squared float64, row, other int64) edge {
	return edge{weight, squared, int32(min(row, other)), int32(max(row, other))}
}

func (e edge) before(other edge) bool {
	if e.weight != other.weight {
		return e.weight < other.weight
	}
	if e.squared != other.squared {
		return e.squared < other.squared
	}
	return e.low < other.low || e.low == other.low && e.high < other.high
}

func (e edge) compare(other edge) int {
	switch {
	case e.before(other):
		return -1
	case e == other:
		return 0
	}
	return 1
}

// between copies the edges whose weights are from lo up to hi, and counts those under lo.
func between(edges []edge, lo, hi float64) (kept []edge, below int) {
	under := 0
	for _, e := range edges {
		below, under = below+hit.OneIf(e.weight < lo), under+hit.OneIf(e.weight < hi)
	}
	kept, n := memory.Resize[edge](nil, under-below+1), 0
	for _, e := range edges {
		kept[n] = e
		n += hit.OneIf(e.weight < hi) - hit.OneIf(e.weight < lo)
	}
	return kept[:n], below
}

// sortEdges is several times as quick as a comparison sort. It sorts by the weights'
// leading bits, a digit at a time, and compares only the edges that share them.
func sortEdges(edges []edge) []edge {
	const digit, digits = 11, 3
	key := func(e edge) uint64 { return math.Float64bits(e.weight) >> (63 - digit*digits) }
	var starts [digits][1 << digit]int
	for _, e := range edges {
		for d := range starts {
			starts[d][key(e)>>(d*digit)%(1<<digit)]++
		}
	}
	spare := memory.Resize[edge](nil, len(edges))
	for d := range starts {
		next, sum := &starts[d], 0
		for i, count := range next {
			next[i], sum = sum, sum+count
		}
		for _, e := range edges {
			at := &next[key(e)>>(d*digit)%(1<<digit)]
			spare[*at] = e
			*at++
		}
		edges, spare = spare, edges
	}
	for start, end := 0, 1; start < len(edges); start, end = end, end+1 {
		for end < len(edges) && key(edges[end]) == key(edges[start]) {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(edges[start:end], edge.compare)
		}
	}
	return edges
}

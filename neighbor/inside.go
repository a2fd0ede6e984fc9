package neighbor

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// RegionOptions adjusts a count or search in a region. nil gives the defaults.
type RegionOptions struct {
	// Sorted makes the rows found ascend. Otherwise their order depends on the tree.
	Sorted bool
	// Stats has the work of the call added to it.
	Stats *traverse.Stats
}

// CountIn counts the points in a region. Like [SearchIn], it allocates nothing
// beyond its result, and any number of goroutines may call it on one tree.
func CountIn(points *tree.Tree, region Region, opts *RegionOptions) (int, error) {
	n := 0
	err := survey(points, region, orDefault(opts).Stats, func(rows []int64) { n += len(rows) })
	return n, err
}

// SearchIn appends to dst the rows of the points in a region.
func SearchIn(dst []int, points *tree.Tree, region Region, opts *RegionOptions) ([]int, error) {
	o, start := orDefault(opts), len(dst)
	err := survey(points, region, o.Stats, func(rows []int64) {
		n := len(dst)
		dst = slices.Grow(dst, len(rows))[:n+len(rows)]
		copyUntil(dst[n:], rows, -1)
	})
	if o.Sorted {
		slices.Sort(dst[start:])
	}
	return dst, err
}

// survey calls found with the rows in a region, some at a time.
func survey(t *tree.Tree, region Region, stats *traverse.Stats, found func(rows []int64)) error {
	s := surveyors.Get().(*surveyor)
	defer surveyors.Put(s)
	if err := s.set(t, region); err != nil || t.Len() == 0 {
		return err
	}
	s.tree, s.stats = t.Storage(), traverse.Stats{}
	s.descend(s.tree.Top, s.root[:], found)
	s.tree = nil
	stats.Add(&s.stats)
	return nil
}

// surveyChunk is the most nodes opened at once.
const surveyChunk = 128

// A surveyor takes a fence down a tree, three heights at a time. It drops the nodes
// wholly outside, and takes those wholly inside without opening them.
type surveyor struct {
	fence
	tree  *flat.Tree
	stats traverse.Stats

	root                  [1]int64
	lists                 [flat.MaxHeight / flat.Step][]int64 // by the height that they lead to
	some, all, one, other [surveyChunk]int64                  // a bit for each lane
	columns               []int64
	rows                  [surveyChunk * flat.Lanes]int64
}

var surveyors = sync.Pool{New: func() any { return new(surveyor) }}

// descend opens some nodes of a height, which the fence may cross.
func (s *surveyor) descend(height int, nodes []int64, found func(rows []int64)) {
	for ; len(nodes) > 0; nodes = nodes[min(len(nodes), surveyChunk):] {
		chunk := nodes[:min(len(nodes), surveyChunk)]
		if height == 0 {
			found(s.pick(chunk))
		} else {
			s.descend(height-flat.Step, s.open(height-flat.Step, chunk, found), found)
		}
	}
}

// open judges the descendants that some nodes have at a height, and returns those undecided.
func (s *surveyor) open(height int, nodes []int64, found func(rows []int64)) []int64 {
	t, list := s.tree, &s.lists[height/flat.Step]
	for side, marks := range [...][]int64{s.some[:], s.all[:]} {
		// Some of a box passes a cut if its corner against the normal does, and all if the opposite one does.
		s.columns = memory.Resize(s.columns, len(s.axes))
		for i, axis := range s.axes {
			column := 2*axis + side
			if s.weights[i] < 0 {
				column ^= 1
			}
			s.columns[i] = int64(column*t.Boxes.Stride + t.Base[height])
		}
		s.mark(marks, nodes, t.Boxes.Data)
	}
	*list = (*list)[:0]
	for i, node := range nodes {
		for lanes := uint(s.some[i]); lanes != 0; lanes &= lanes - 1 {
			lane := bits.TrailingZeros(lanes)
			switch index := int(node)*flat.Lanes + lane; {
			case !t.Holds(height, index):
			case s.all[i]>>lane&1 != 0:
				start, end := t.Span(height, index)
				found(t.Rows[start:end])
			default:
				*list = append(*list, int64(index))
			}
		}
	}
	s.stats.Scores += int64(len(nodes) * flat.Lanes)
	s.stats.Prunes += int64(len(nodes)*flat.Lanes - len(*list))
	return *list
}

// pick returns the rows of the points in some blocks that are within the fence.
func (s *surveyor) pick(blocks []int64) []int64 {
	t, n := s.tree, 0
	s.columns = memory.Resize(s.columns, len(s.axes))
	for i, axis := range s.axes {
		s.columns[i] = int64(axis * t.Points.Stride)
	}
	s.mark(s.some[:], blocks, t.Points.Data)
	for i, block := range blocks {
		start, end := t.Span(0, int(block))
		for lane, row := range t.Rows[start:end] {
			s.rows[n] = row
			n += int(s.some[i] >> lane & 1)
		}
	}
	s.stats.Pairs += int64(len(blocks) * flat.Lanes)
	return s.rows[:n]
}

// mark sets the bits of the lanes that pass the fence, reading its terms from the columns.
func (s *surveyor) mark(marks, groups []int64, table []float64) {
	for i := range groups {
		marks[i], s.other[i] = 1<<flat.Lanes-1, 0
	}
	for _, c := range s.cuts {
		passed := &s.one
		if c.orNext {
			passed = &s.other
		}
		cpu.Cut(passed[:], groups, table, s.columns[c.start:c.end], s.weights[c.start:c.end], c.limit)
		if !c.orNext {
			for i := range groups {
				marks[i], s.other[i] = marks[i]&(s.one[i]|s.other[i]), 0
			}
		}
	}
}

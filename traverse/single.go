package traverse

import (
	"math"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// PointRules decide a problem for one point.
type PointRules interface {
	// Bound returns the squared distance beyond which nothing matters any more.
	Bound() float64
	// Enter reports whether to search a node that lies within the bound, at a
	// squared distance of near or more.
	Enter(n tree.Node, near float64) bool
	// Leaf takes the points of an entered leaf, which has up to 8.
	Leaf(n tree.Node)
}

// Single walks t depth first for the point p, nearest nodes first. p is in stored
// coordinates: see [tree.Tree.Embed]. It adds to stats unless that is nil, and
// allocates nothing.
func Single(t *tree.Tree, p []float64, rules PointRules, stats *Stats) {
	if t.Len() == 0 || rules == nil {
		return
	}
	s := single{t.Storage(), purego.Columns{Data: p[:t.Axes()], Stride: 1, Count: t.Axes()}, rules, 0, 0}
	s.descend(max(s.tree.Top-flat.Step, 0), 0)
	stats.Add(&Stats{Scores: s.scores, Prunes: s.scores - s.entered})
}

type single struct {
	tree            *flat.Tree
	point           purego.Columns
	rules           PointRules
	scores, entered int64
}

// descend visits the eight nodes of a height from index first on.
func (s *single) descend(height, first int) {
	const lane, visited = flat.Lanes - 1, math.MaxUint64
	var near [flat.Lanes]float64
	base := s.tree.Base[height] + first
	if height == 0 {
		s.tree.Prefetch(first*flat.Lanes, flat.Lanes*flat.Lanes)
	}
	cpu.Gaps(near[:], &s.point, 0, &s.tree.Boxes, base)
	s.scores += flat.Lanes

	// With its lane in its low bits, the nearest node is found without a branch.
	var keys [flat.Lanes]uint64
	for i, d := range near {
		keys[i] = math.Float64bits(d)&^lane | uint64(i)
	}
	for {
		key := min(min(min(keys[0], keys[1]), min(keys[2], keys[3])), min(min(keys[4], keys[5]), min(keys[6], keys[7])))
		limit := s.rules.Bound()
		bound := min(math.Float64bits(math.Abs(limit)), math.Float64bits(math.MaxFloat64))
		if key&^lane > bound || limit < 0 {
			return
		}
		i := int(key & lane)
		keys[i] = visited
		if math.Float64bits(near[i]) > bound || !s.rules.Enter(tree.Node(base+i), near[i]) {
			continue
		}
		s.entered++
		if height == 0 {
			s.rules.Leaf(tree.Node(base + i))
		} else {
			s.descend(height-flat.Step, (first+i)*flat.Lanes)
		}
	}
}

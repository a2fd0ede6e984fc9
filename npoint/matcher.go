package npoint

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const maxSlots = traverse.MaxSlots

// A Side admits the distances from Lo up to, but not including, Hi.
type Side struct{ Lo, Hi float64 }

// A Matcher is a shape of 2 to 6 points. It has a side for each pair of its slots,
// in the order 12, 13, ..., 1n, 23, ...: three for a triangle, six for four points.
type Matcher []Side

// Points returns the number of slots, or 0 if no shape has that many sides.
func (m Matcher) Points() int {
	for n := 2; n <= maxSlots; n++ {
		if len(m) == n*(n-1)/2 {
			return n
		}
	}
	return 0
}

// Check returns an error unless the sides are of a valid number, each with 0 <= Lo < Hi.
func (m Matcher) Check() error {
	if m.Points() == 0 {
		return fmt.Errorf("%w: %d sides, but 2 to 6 points have 1, 3, 6, 10 or 15", tree.ErrArgument, len(m))
	}
	for _, s := range m {
		if !(s.Lo >= 0 && s.Lo < s.Hi) {
			return fmt.Errorf("%w: side %g:%g does not have 0 <= lo < hi", tree.ErrArgument, s.Lo, s.Hi)
		}
	}
	return nil
}

// A shell is a side in squared distances.
type shell struct{ lo, hi float64 }

// A layout has a shell for slots i and j, for i < j.
type layout [maxSlots][maxSlots]shell

// A pattern is a matcher under one permutation of its slots.
type pattern struct {
	layout
	matcher int
	// group is the same for patterns that one set might both match.
	group int
}

// appendPatterns adds a matcher's distinct permutations. Pinned ones exchange
// only slots of the same tree.
func appendPatterns(patterns []pattern, index int, m Matcher, trees []*tree.Tree, pinned bool) []pattern {
	n, space := len(trees), trees[0].Space()
	var given layout
	sides := m
	for i := range n {
		for j := i + 1; j < n; j++ {
			s := shell{space.Threshold(sides[0].Lo, false), space.Threshold(sides[0].Hi, false)}
			given[i][j], given[j][i], sides = s, s, sides[1:]
		}
	}
	first, overlaps, seen := len(patterns), m.overlaps(), map[layout]bool{}
	for _, order := range combin.Permutations(n, n) {
		if pinned && !slices.EqualFunc(order, trees, func(slot int, t *tree.Tree) bool { return trees[slot] == t }) {
			continue
		}
		p := pattern{matcher: index, group: len(patterns)}
		if overlaps {
			p.group = first
		}
		for j := range n {
			for i := range j {
				p.layout[i][j] = given[order[i]][order[j]]
			}
		}
		if !seen[p.layout] {
			patterns, seen[p.layout] = append(patterns, p), true
		}
	}
	return patterns
}

// overlaps reports whether two different sides admit the same distance.
func (m Matcher) overlaps() bool {
	return slices.ContainsFunc(m, func(a Side) bool {
		return slices.ContainsFunc(m, func(b Side) bool { return a != b && a.Lo < b.Hi && b.Lo < a.Hi })
	})
}

// judge reports whether some sets might match, and whether all do, given bounds on their sides.
func (l *layout) judge(n int, near, far *[maxSlots][maxSlots]float64) (some, all bool) {
	all = true
	for j := range n {
		for i := range j {
			s := l[i][j]
			if far[i][j] < s.lo || near[i][j] >= s.hi {
				return false, false
			}
			all = all && near[i][j] >= s.lo && far[i][j] < s.hi
		}
	}
	return true, all
}

package knn

import (
	"sync"

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A Solo searches for one point at a time.
type Solo struct {
	// Found is room for the caller's answers.
	Found hit.List
	far   farSeeker
}

var solos = sync.Pool{New: func() any { return new(Solo) }}

// NewSolo returns a solo from a pool. The zero Solo is ready for use too.
func NewSolo() *Solo { return solos.Get().(*Solo) }

// Release returns a solo to the pool.
func (s *Solo) Release() {
	s.Forget()
	solos.Put(s)
}

// Forget lets go of all that belongs to the caller.
func (s *Solo) Forget() {
	own := &s.far.seeker
	s.Found.N, own.tree, own.limits, own.filter = 0, nil, Limits{}, nil
}

// Aim checks and takes on a point, and a filter of rows that may be nil.
func (s *Solo) Aim(references *tree.Tree, p []float64, filter func(row int) bool) (err error) {
	own := &s.far.seeker
	own.filter = filter
	own.point, err = references.Embed(own.point[:0], p)
	return err
}

// At takes on the point at a position.
func (s *Solo) At(t *tree.Tree, position int) *Solo {
	s.far.seeker.point = t.Storage().Point(s.far.seeker.point, position)
	return s
}

// Nearest adds to dst the k nearest points of t, sorted.
func (s *Solo) Nearest(dst *hit.List, t *tree.Tree, k int, limits Limits, stats *traverse.Stats) {
	s.far.seeker.limits = limits
	s.far.seeker.seek(dst, t, k, stats)
}

// Farthest sets dst to the k farthest points of t, sorted.
func (s *Solo) Farthest(dst *hit.List, t *tree.Tree, k int, stats *traverse.Stats) {
	s.far.seeker.limits = NoLimits()
	s.far.seek(dst, t, k, stats)
}

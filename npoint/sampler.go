package npoint

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/parallel"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

const (
	// batchDraws is the number of draws from one random stream, which one worker makes.
	batchDraws = 1024
	// waveBatches is the most batches drawn between looks at the hits.
	waveBatches = 1024
)

// A sampler draws tuples from a frontier, in proportion to their weight.
type sampler struct {
	*census
	frontier
	run     traverse.Run
	seed    uint64
	streams int64 // used so far
}

// pilot returns the hits in some batches.
func (s *sampler) pilot(ctx context.Context, batches int64) (int64, error) {
	var found atomic.Int64
	for ; batches > 0; batches -= waveBatches {
		if err := s.wave(ctx, int(min(batches, waveBatches)), func(_, hits int) { found.Add(int64(hits)) }); err != nil {
			return 0, err
		}
	}
	return found.Load(), nil
}

// drawsUntil returns the number of draws up to and including hit k.
func (s *sampler) drawsUntil(ctx context.Context, k int64, hitsPerBatch float64) (draws int64, err error) {
	const steps = 1000
	var found [waveBatches]int
	for first, left, told := s.streams, k, 0; left > 0; {
		stream, batches := s.streams, int(min(float64(left)/hitsPerBatch+1, waveBatches))
		if err := s.wave(ctx, batches, func(batch, hits int) { found[batch] = hits }); err != nil {
			return 0, err
		}
		for batch, hits := range found[:batches] {
			if stream := stream + int64(batch); int64(hits) >= left {
				_, last := s.batch(stream, int(left))
				draws, left = (stream-first)*batchDraws+int64(last), 0
				break
			}
			left -= int64(hits)
		}
		if done := int((k - left) * steps / k); s.run.Progress != nil && done > told {
			told = done
			s.run.Progress(done, steps)
		}
	}
	return draws, ctx.Err()
}

// wave draws the next batches, and reports the hits of each.
func (s *sampler) wave(ctx context.Context, batches int, report func(batch, hits int)) error {
	first, n := s.streams, int64(len(s.trees))
	s.streams += int64(batches)
	s.run.Stats.Add(&traverse.Stats{Pairs: int64(batches) * batchDraws * n * (n - 1) / 2})
	return parallel.For(ctx, s.run.Workers, batches, 1, func(batch, _ int) {
		hits, _ := s.batch(first+int64(batch), batchDraws)
		report(batch, hits)
	})
}

// batch draws from a stream until it ends, or has given enough hits.
func (s *sampler) batch(stream int64, enough int) (hits, draws int) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], s.seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(stream))
	random := rand.New(rand.NewChaCha8(key))

	// Drawing all before testing any lets the loads of the points overlap.
	var positions [batchDraws][maxSlots]int32
	for i := range positions {
		stratum, _ := slices.BinarySearch(s.cumulative, random.Float64()*s.undecided())
		for slot := range s.trees {
			positions[i][slot] = int32(s.drawPoint(random, slot, s.strata[stratum][slot]))
		}
	}
	for ; draws < batchDraws && hits < enough; draws++ {
		if s.fits(&positions[draws]) {
			hits++
		}
	}
	return hits, draws
}

// drawPoint returns the position of one of a node's points, with chances in proportion to their weights.
func (s *sampler) drawPoint(random *rand.Rand, slot int, node tree.Node) int {
	t := s.trees[slot]
	if s.masses == nil {
		start, end := t.Span(node)
		return start + random.IntN(end-start)
	}
	m := s.masses[slot]
	rest := random.Float64() * m.subsets[node][1]
	for t.Count(node) > flat.Lanes {
		left, right := t.Children(node)
		if node = left; rest >= m.subsets[left][1] {
			node, rest = right, rest-m.subsets[left][1]
		}
	}
	position, end := t.Span(node)
	for ; position < end-1 && rest >= m.at[position]; position++ {
		rest -= m.at[position]
	}
	return position
}

// fits reports whether some points are distinct, and match a pattern.
func (c *census) fits(positions *[maxSlots]int32) bool {
	var sides [maxSlots][maxSlots]float64
	for j, other := range c.trees {
		for i, own := range c.trees[:j] {
			if own == other && positions[i] == positions[j] {
				return false
			}
			sides[i][j] = own.SquaredDistance(int(positions[i]), other, int(positions[j]))
		}
	}
	for i := range c.patterns {
		if fits, _ := c.patterns[i].judge(len(c.trees), &sides, &sides); fits {
			return true
		}
	}
	return false
}

package neighbor

import (
	"context"
	"math"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/quantile"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// FarthestOptions adjusts a search for farthest neighbours. nil gives the defaults.
// The fields are those of [NearestOptions].
type FarthestOptions struct {
	traverse.Run
	Filter   func(row int) bool
	Among    *Subset
	Into     *Neighbors
	MaxBytes int64
}

func (o FarthestOptions) nearest() NearestOptions {
	return NearestOptions{Run: o.Run, Filter: o.Filter, Among: o.Among, Into: o.Into, MaxBytes: o.MaxBytes}
}

// Farthest finds each query's k farthest references, farthest first. Ties go to the lower row.
func Farthest(ctx context.Context, join tree.Join, k int, opts *FarthestOptions) (*Neighbors, error) {
	o := orDefault(opts).nearest()
	job, err := o.plan(join, k)
	if err != nil {
		return nil, err
	}
	if ctx != nil && job.prunesFarPoorly() {
		return job.blocked(ctx, o.Run, -1)
	}
	return job.run(ctx, o.Run, func(w *traverse.Worker) traverse.Rules {
		f := farSeekers.Get().(*farSeeker)
		f.job, f.worker = job, w
		return f
	}, guesserLeaf)
}

// FarthestTo appends to dst the k references farthest from p, or all if there are fewer.
func FarthestTo(dst []Neighbor, references *tree.Tree, p []float64, k int, opts *FarthestOptions) ([]Neighbor, error) {
	o := orDefault(opts).nearest()
	f := farSeekers.Get().(*farSeeker)
	defer f.Finish()
	searched, err := f.seeker.aim(references, p, k, &o)
	if err != nil {
		return dst, err
	}
	f.seek(searched, k, o.Stats)
	return f.seeker.appendFound(dst, references.Space()), nil
}

// A farSeeker finds farthest neighbours depth first. It hands its seeker reversed
// distances, of which the least are the best.
type farSeeker struct {
	keepAll
	job    neighborJob
	worker *traverse.Worker

	seeker   seeker
	antipode purego.Columns
	diameter float64 // squared and rounded up, on a sphere; else 0
	stats    traverse.Stats

	blocks       [fewPoints / flat.Lanes]int64
	tile, sieved [fewPoints]float64
}

// fewPoints take less time to measure all at once than to search.
const fewPoints = 256

var farSeekers = sync.Pool{New: func() any { return new(farSeeker) }}

// reversed maps squared distances onto themselves in the opposite order. It undoes itself exactly.
func reversed(squared float64) float64 {
	return math.Float64frombits(math.Float64bits(math.MaxFloat64) - math.Float64bits(math.Abs(squared)))
}

func (l *hitList) reverse() {
	for i, d := range l.Squared[:l.n] {
		l.Squared[i] = reversed(d)
	}
}

func (f *farSeeker) Finish() {
	f.job, f.worker = neighborJob{}, nil
	f.seeker.forget()
	farSeekers.Put(f)
}

func (f *farSeeker) Base(q tree.Node, _ []tree.Node) {
	queries, s := f.job.join.Queries(), &f.seeker
	start, end := queries.Span(q)
	for start < end && !f.worker.Stopped() {
		run := queryRun{start, start + 1}
		for run.end < end && repeats(queries.Storage(), run.end) {
			run.end++
		}
		s.point = pointAt(s.point, queries, start)
		f.seek(f.job.searched, f.job.k, &f.worker.Stats)
		distances := s.found.Squared[:s.found.n]
		queries.Space().Distances(distances)
		for _, query := range queries.Storage().Rows[run.start:run.end] {
			f.job.out.set(query, s.found.Rows[:s.found.n], distances, f.job.join.SkipsSelf())
		}
		start = run.end
	}
}

// seek leaves in the seeker's found the k farthest from its point, sorted.
func (f *farSeeker) seek(t *tree.Tree, k int, stats *traverse.Stats) {
	s := &f.seeker
	s.begin(t, k)
	f.antipode = purego.Columns{Data: f.antipode.Data[:0], Stride: 1, Count: len(s.point)}
	for _, x := range s.point {
		f.antipode.Data = append(f.antipode.Data, -x)
	}
	radius := t.Space().Radius()
	f.diameter, f.stats = 4*radius*radius*(1+0x1p-46), traverse.Stats{}
	if t.Len() > fewPoints {
		f.descend(s.tree.Top-flat.Step, 0)
	} else if t.Len() > 0 {
		blocks := f.blocks[:memory.Blocks(t.Len())]
		for i := range blocks {
			blocks[i] = int64(i)
		}
		f.collect(blocks)
	}
	f.stats.Pairs = s.pairs
	stats.Add(&f.stats)
	s.found.n = 0
	s.sortTo(&s.found)
	s.found.reverse()
}

// descend visits the eight nodes of a height from index first on, farthest first.
func (f *farSeeker) descend(height, first int) {
	const visited = -1
	s := &f.seeker
	if height == 0 && s.pairs > int64(256+16*s.k) {
		// The bound has settled, and blocks take less time to measure than their boxes.
		s.bound[0] = justBelow(f.least())
		f.collect(s.skim(first/flat.Lanes, -1))
		return
	}
	base := s.tree.Base[height] + first
	var far [flat.Lanes]float64
	f.measure(&far, base)
	for i := flat.Lanes - 1; !s.tree.Holds(height, first+i); i-- {
		far[i] = visited
	}
	f.stats.Scores += flat.Lanes
	f.stats.Prunes += flat.Lanes
	for {
		best := 0
		for i, d := range &far {
			if d > far[best] {
				best = i
			}
		}
		key := reversed(far[best])
		if far[best] == visited || key > s.Bound() {
			return
		}
		far[best] = visited
		if !s.mayImprove(tree.Node(base+best), key) {
			continue
		}
		f.stats.Prunes--
		if height == 0 {
			f.collect([]int64{int64(first + best)})
		} else {
			f.descend(height-flat.Step, (first+best)*flat.Lanes)
		}
	}
}

// measure bounds from above the squared distances to the eight nodes from base on.
func (f *farSeeker) measure(far *[flat.Lanes]float64, base int) {
	boxes := &f.seeker.tree.Boxes
	cpu.Reaches(far[:], &f.seeker.probe.Points, 0, boxes, base)
	if f.diameter == 0 {
		return
	}
	// A box's corners stand well off a sphere. By Thales' theorem, what is far from
	// a point is near its antipode, and that bound is tight.
	var near [flat.Lanes]float64
	cpu.Gaps(near[:], &f.antipode, 0, boxes, base)
	for i, d := range near {
		far[i] = min(far[i], f.diameter-d)
	}
}

// least returns the squared distance under which nothing matters any more.
func (f *farSeeker) least() float64 { return reversed(min(f.seeker.Bound(), math.MaxFloat64)) }

// collect measures some blocks, which ascend.
func (f *farSeeker) collect(blocks []int64) {
	if len(blocks) == 0 {
		return
	}
	s, least := &f.seeker, f.least()
	cpu.Distances(f.tile[:], blocks, &s.probe.Points, &s.tree.Points)
	start, end := s.tree.Span(0, int(blocks[len(blocks)-1]))
	tile := f.tile[:(len(blocks)-1)*flat.Lanes+end-start]
	s.pairs += int64(len(tile))
	switch _, n := cpu.Sieve(f.sieved[:], tile, least, math.MaxFloat64); {
	case n == 0:
		return
	case n > s.k+2*flat.Lanes && s.filter == nil:
		least = quantile.Select(tile, f.sieved[:], len(tile)-s.k)
	}
	for i, squared := range tile {
		if squared < least {
			continue
		}
		h := hit{reversed(squared), s.tree.Rows[int(blocks[i/flat.Lanes])*flat.Lanes+i%flat.Lanes]}
		if (h.squared < s.worst.squared || h.row < s.worst.row) && (s.filter == nil || s.filter(int(h.row))) {
			s.hits.push(h)
		}
	}
	if s.hits.n >= s.trimAt && s.tree.Len > fewPoints {
		s.trim()
	}
}

package neighbor

import (
	"context"
	"math"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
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
	box      purego.Columns // around the point alone
	antipode purego.Columns
	diameter float64 // squared and rounded up, on a sphere; else 0
	stats    traverse.Stats

	tile, sieved [flat.Lanes * flat.Lanes]float64
}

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
	f.box = purego.Columns{Data: f.box.Data[:0], Stride: 1, Count: 2 * len(s.point), Metric: s.tree.Boxes.Metric}
	f.antipode = purego.Columns{Data: f.antipode.Data[:0], Stride: 1, Count: len(s.point)}
	for _, x := range s.point {
		f.box.Data, f.antipode.Data = append(f.box.Data, x, x), append(f.antipode.Data, -x)
	}
	radius := t.Space().Radius()
	f.diameter, f.stats = 4*radius*radius*(1+0x1p-46), traverse.Stats{}
	if t.Len() > 0 {
		f.descend(max(s.tree.Top-flat.Step, 0), 0)
	}
	stats.Add(&f.stats)
	s.found.n = 0
	s.sortTo(&s.found)
	s.found.reverse()
}

// descend visits the eight nodes of a height from index first on, farthest first.
func (f *farSeeker) descend(height, first int) {
	const visited = -1
	s := &f.seeker
	if height == 0 && f.stats.Pairs > int64(256+16*s.k) {
		// The bound has settled, and blocks take less time to measure than their boxes.
		f.leaves(first, min(flat.Lanes, memory.Blocks(s.tree.Len)-first))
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
		if !s.Enter(tree.Node(base+best), key) {
			continue
		}
		f.stats.Prunes--
		if height == 0 {
			f.leaves(first+best, 1)
		} else {
			f.descend(height-flat.Step, (first+best)*flat.Lanes)
		}
	}
}

// measure bounds from above the squared distances to the eight nodes from base on.
func (f *farSeeker) measure(far *[flat.Lanes]float64, base int) {
	var nodes [flat.Lanes]int64
	var near, size [flat.Lanes]float64
	for i := range nodes {
		nodes[i] = int64(base + i)
	}
	boxes := &f.seeker.tree.Boxes
	cpu.Bounds(&purego.Ranges{Near: near[:], Far: far[:], Size: size[:]}, nodes[:], boxes, &f.box, 0)
	if f.diameter == 0 {
		return
	}
	// A box's corners stand well off a sphere. By Thales' theorem, what is far from
	// a point is near its antipode, and that bound is tight.
	cpu.Gaps(near[:], &f.antipode, 0, boxes, base)
	for i, d := range near {
		far[i] = min(far[i], f.diameter-d)
	}
}

// leaves measures up to eight blocks.
func (f *farSeeker) leaves(first, count int) {
	s := &f.seeker
	var blocks [flat.Lanes]int64
	for i := range blocks {
		blocks[i] = int64(first + i)
	}
	tile := f.tile[:count*flat.Lanes]
	cpu.Distances(tile, blocks[:count], &s.probe.Points, &s.tree.Points)
	f.stats.Pairs += int64(len(tile))
	if _, n := cpu.Sieve(f.sieved[:], tile, reversed(min(s.Bound(), math.MaxFloat64)), math.MaxFloat64); n == 0 {
		return
	}
	for i, row := range s.tree.Rows[first*flat.Lanes:][:len(tile)] {
		if key := reversed(tile[i]); key <= s.Bound() && row >= 0 && (s.filter == nil || s.filter(int(row))) {
			s.hits.push(hit{key, row})
		}
	}
	if s.hits.n >= s.trimAt {
		s.trim()
	}
}

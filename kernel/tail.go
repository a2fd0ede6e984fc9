package kernel

import (
	"math"
	"sync"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A tail sums one column at one point, in units of K at the nearest reference
// with weight, so that nothing that matters underflows. Half of eps goes to nodes
// across which K hardly varies, and a quarter to all that lies beyond a cutoff.
type tail struct {
	*Field
	point []float64 // in stored coordinates
	self  int       // the position to leave out, or -1
	lead  int       // the nearest reference with weight in the last sum, or -1
	sums  []float64 // the plain sums at a single point
	stats traverse.Stats
	// shortlist may have the positions of the nearest references, in order.
	shortlist []int

	column    int
	scale     float64 // the greatest ln K so far
	sum, lost float64 // of w K, and what adding it up has rounded away
	magnitude float64 // of |w| K
	floor     float64 // ln K - scale, below which all the references together would not matter
	bound     float64 // a squared distance known to be past the floor
	squared   [flat.Lanes]float64
}

var tails = sync.Pool{New: func() any { return new(tail) }}

func (f *Field) newTail() *tail {
	t := tails.Get().(*tail)
	t.Field, t.self, t.lead, t.shortlist, t.stats = f, -1, -1, t.shortlist[:0], traverse.Stats{}
	return t
}

func (t *tail) release() {
	t.Field = nil
	tails.Put(t)
}

// aim takes the query at a position.
func (t *tail) aim(join tree.Join, position int) {
	t.point = t.point[:0]
	for axis := range t.references.Axes() {
		t.point = append(t.point, join.Queries().Coordinate(position, axis))
	}
	if join.SkipsSelf() {
		t.self = position
	}
}

// rescue returns a column's plain sum, or sums it again if underflow may have spoilt it.
func (t *tail) rescue(plain float64, c int) Scaled {
	t.column = c
	if t.profile.Log == nil || !t.tiny(math.Abs(plain), c) {
		return Scaled{Value: plain}
	}
	if !t.sumShortlist() {
		t.search()
	}
	if t.sum == 0 {
		return Scaled{}
	}
	return Scaled{t.sum, t.scale}
}

func (t *tail) begin() {
	t.sum, t.lost, t.magnitude = 0, 0, 0
	t.scale, t.floor, t.bound = -math.MaxFloat64, math.Inf(-1), math.Inf(1)
}

// sumShortlist reports whether the shortlist reaches a reference past the floor.
func (t *tail) sumShortlist() (enough bool) {
	t.begin()
	for _, position := range t.shortlist {
		logK := t.logAt(position)
		if logK-t.scale <= t.floor {
			return true
		}
		t.take(position, logK)
		t.raiseFloor(t.magnitude)
	}
	return false
}

func (t *tail) search() {
	t.begin()
	if t.lead >= 0 && t.weight(t.lead) != 0 {
		// The last query lay near this one, so its lead rules out most references at once.
		t.scale = max(t.logAt(t.lead), t.scale)
		t.raiseFloor(math.Abs(t.weight(t.lead)))
	}
	traverse.Single(t.references, t.point, t, &t.stats)
}

// weight is 0 for the reference that is left out.
func (t *tail) weight(position int) float64 {
	if position == t.self {
		return 0
	}
	return column(&t.weights.signed, t.column)[position]
}

func (t *tail) logAt(position int) float64 {
	t.measure(position / flat.Lanes)
	return t.profile.Log(t.squared[position%flat.Lanes])
}

// take adds one reference.
func (t *tail) take(position int, logK float64) {
	if w := t.weight(position); w != 0 {
		if logK > t.scale {
			t.lead = position
		}
		t.add(logK, w, math.Abs(w))
	}
}

// tiny reports whether underflow may matter to a column's sum of this size.
func (f *Field) tiny(size float64, c int) bool {
	return f.references.Len() > 0 && size <= 1e-280*max(1, f.totalMass(c))
}

func (t *tail) mass(n tree.Node) float64 { return t.weights.mass[int(n)*t.weights.columns+t.column] }

func (t *tail) Bound() float64 { return t.bound }

func (t *tail) Enter(n tree.Node, near float64) bool {
	hi := t.profile.Log(near)
	if hi-t.scale <= t.floor {
		t.bound = near
		return false
	}
	if t.mass(n) == 0 {
		return false
	}
	if start, end := t.references.Span(n); end-start <= flat.Lanes || start <= t.self && t.self < end {
		return true
	}
	_, far := t.references.PointBounds(n, t.point)
	spread := hi - t.profile.Log(far)
	if spread > t.eps/2 {
		return true
	}
	t.add(hi-spread/2, t.weights.total[int(n)*t.weights.columns+t.column], t.mass(n))
	t.raiseFloor(t.magnitude)
	return false
}

func (t *tail) measure(block int) {
	query := purego.Columns{Data: t.point, Stride: 1, Count: len(t.point)}
	cpu.Distances(t.squared[:], []int64{sweep.Visit(0, block)}, &query, &t.references.Storage().Points)
	t.stats.Pairs += flat.Lanes
}

func (t *tail) Leaf(n tree.Node) {
	start, end := t.references.Span(n)
	t.measure(start / flat.Lanes)
	before := t.magnitude
	for i, squared := range t.squared[:end-start] {
		if squared > t.bound {
			continue
		}
		if logK := t.profile.Log(squared); logK-t.scale > t.floor {
			t.take(start+i, logK)
		}
	}
	if t.magnitude != before {
		t.raiseFloor(t.magnitude)
	}
}

// add takes in references that share a value of K. Factors are applied in halves,
// because weights can make up for more than the range of one exponential.
func (t *tail) add(logK, total, mass float64) {
	root := math.Exp(-math.Abs(logK-t.scale) / 2)
	if logK > t.scale {
		t.sum, t.lost, t.magnitude = t.sum*root*root, t.lost*root*root, t.magnitude*root*root
		t.floor, t.scale, root = t.floor-(logK-t.scale), logK, 1
	}
	term, before := total*root*root+t.lost, t.sum
	t.sum += term
	t.lost = term - (t.sum - before)
	t.magnitude += mass * root * root
}

// raiseFloor takes a lower bound on the sum of |w| K, in units of the scale.
func (t *tail) raiseFloor(lower float64) {
	if lower == 0 {
		return
	}
	_, found := math.Frexp(lower)
	_, all := math.Frexp(t.mass(t.references.Root()))
	_, share := math.Frexp(max(t.eps/4, 0x1p-54))
	t.floor = max(t.floor, float64((found-1)+(share-1)-all)*math.Ln2)
}

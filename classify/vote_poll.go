package classify

import (
	"math"
	"slices"

	"github.com/dualtree/dualtree/internal/hit"
	"github.com/dualtree/dualtree/internal/knn"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/traverse"
)

const (
	maxCursors = 16
	maxMisses  = 5
	maxGuess   = 1e306 // over any squared distance
)

// A poller is a voter's state for polls. A poll gathers the references in a ball around
// a query. Whatever its radius, they are the query's nearest, so a clear enough lead
// among them decides the vote. The radius is a guess, which affects only the speed.
type poller struct {
	worker  *traverse.Worker
	net     knn.Net // with tags for rows
	best    hit.List
	rows    []int64 // of the cursors' queries
	cursors []cursor
	heads   []int32 // by class; 0 between polls

	start          int     // the leaf's first position
	polled, sought int     // the leaf's polls, and its queries left to the finder
	power          float64 // about how a squared radius grows with the number that it holds
	spare          float64 // the references to ask for beyond those needed, as counts vary
}

// A cursor works through a run of a leaf's queries. Several advance in step, to give
// the sweep a batch while each guesses from its own last poll.
type cursor struct {
	query, end int
	guess      float64 // a squared radius
	leader     int32   // the class that led the last poll
	misses     int
}

func (v *voter) startPolling(w *traverse.Worker) {
	references := v.join.References()
	v.worker = w
	v.net.Bind(references.Storage(), v.tags, v.k, w)
	v.heads = make([]int32, len(v.labels))
	v.power = float64(1+hit.OneIf(references.Space().Squares())) / float64(max(references.Axes(), 2))
	v.spare = math.Sqrt(float64(v.k)) + 1
}

// poll decides the queries from start to end. It gives up if guesses keep failing,
// or if polls cost more than the finder's scan of all references.
func (v *voter) poll(start, end int) (done bool) {
	n := end - start
	v.start, v.polled, v.sought = start, 0, 0
	v.net.Load(v.join.Queries().Storage().From(start), n)
	v.cursors = v.cursors[:0]
	v.finder.One(start)
	run := (n-1)/max(1, min(maxCursors, 4096/v.k)) + 1
	for first := 1; first < n; first += run {
		v.cursors = append(v.cursors, cursor{query: first, end: min(first+run, n), guess: v.kth})
	}
	const scanSpeed = 8 // as a multiple of the sweep's
	before, scan := v.work(), int64(v.join.References().Len()/scanSpeed)
	for len(v.cursors) > 0 && !v.worker.Stopped() {
		if v.sought > maxCursors+v.polled/16 || v.search.Scans() && v.work()-before > scan*int64(v.polled) {
			return false
		}
		v.round()
	}
	return true
}

func (v *voter) work() int64 { return v.worker.Stats.Pairs + 2*v.worker.Stats.Scores }

// round makes one poll for each cursor.
func (v *voter) round() {
	rows := v.join.Queries().Storage().Rows[v.start:]
	v.rows = v.rows[:0]
	for _, c := range v.cursors {
		v.rows = append(v.rows, rows[c.query])
		v.net.Ask(c.query, hit.JustAbove(c.guess), hit.JustAbove(c.guess))
	}
	memory.Prefetch(v.winners, v.rows, 1)
	v.net.Cast()
	v.polled += len(v.cursors)

	for i := range v.cursors {
		c := &v.cursors[i]
		if v.judge(c) {
			c.query, c.misses = c.query+1, 0
		}
	}
	v.cursors = slices.DeleteFunc(v.cursors, func(c cursor) bool { return c.query == c.end })
}

// judge answers a cursor's query from its run of hits if it can, and makes the next guess.
func (v *voter) judge(c *cursor) (answered bool) {
	start, end, bound := v.net.Catch(c.query)
	position, n := v.start+c.query, end-start-ownRows(v.join)
	if bound == 0 || c.misses == maxMisses {
		v.finder.One(position)
		c.guess, v.sought = v.kth, v.sought+1
		return true
	}
	tags, own := v.net.Hits.Rows[start:end], int32(-1)
	if v.join.SkipsSelf() {
		own = int32(v.tags[position])
	}
	votes := int(partyOf(c.leader, tags).size) - hit.OneIf(own == c.leader)
	rival := n - votes
	decided := v.decides(n, votes, rival)
	if !decided && n > 0 {
		if len(v.labels) > 2 {
			c.leader, votes, rival = v.rank(tags, own)
		} else if votes < rival {
			c.leader, votes, rival = 1-c.leader, rival, votes
		}
		decided = v.decides(n, votes, rival)
	}
	switch {
	case decided:
		v.declare(v.join.Queries().Storage().Rows[position], c.leader)
	case n/4 > v.k+16: // many ties, perhaps, which the finder prunes by row
		v.finder.One(position)
		v.sought++
	case n >= v.k:
		v.best.N = 0
		v.net.Hits.BestTo(&v.best, start, end, v.k+ownRows(v.join))
		v.count(position, v.best.Rows[:v.best.N], v.best.Squared)
	default:
		c.misses++
	}
	v.aim(c, n, votes-rival, !decided && n < v.k)
	return decided || n >= v.k
}

// rank returns the leading class, its votes and the runner-up's, with one vote for own left out.
func (v *voter) rank(tags []tag, own int32) (leader int32, votes, rival int) {
	for _, t := range tags {
		v.heads[int32(t)]++
	}
	if own >= 0 {
		v.heads[own]--
	}
	for _, t := range tags {
		if heads := int(v.heads[int32(t)]); heads > rival {
			if rival = min(heads, votes); heads > votes {
				leader, votes = int32(t), heads
			}
		}
		v.heads[int32(t)] = 0
	}
	return leader, votes, rival
}

// aim scales a guess that found n references, so as to find enough for a lead like theirs to decide.
func (v *voter) aim(c *cursor, n, lead int, missed bool) {
	need, gain := float64(v.k), 0.7*v.power
	switch {
	case missed:
		gain = 0.5 * v.power * float64(c.misses)
	case v.byHeads() || v.shares == nil && lead == n:
		need *= float64(n) / float64(n+lead)
	}
	ratio := (need + v.spare + 2) / float64(n+2)
	c.guess = min(c.guess*roughPower(min(ratio, 4), gain), maxGuess)
}

// roughPower is about x^y, since the bits of a float64 are about its logarithm.
func roughPower(x, y float64) float64 {
	const one = 0x3ff << 52
	return math.Float64frombits(uint64(one + int64(y*float64(int64(math.Float64bits(x))-one))))
}

package classify

import (
	"github.com/dualtree/dualtree/internal/knn"
	"github.com/dualtree/dualtree/traverse"
	"github.com/dualtree/dualtree/tree"
)

// A voter is one worker's rules for an election. It settles a leaf whole if it can,
// or else polls its queries, or else finds their neighbours.
type voter struct {
	*election
	poller
	finder  knn.Finder
	ballots ballots
	found   []tag
	kth     float64 // the squared distance of the last voter counted

	rest, pause int // the leaves left to the finder since polls failed, and how many that was
}

func (e *election) newVoter(w *traverse.Worker) traverse.Rules {
	v := &voter{election: e, ballots: ballots{votes: make([]float64, len(e.labels))}}
	v.finder = e.search.NewFinder(w, v.take)
	v.startPolling(w)
	return v
}

func (v *voter) Finish() { v.finder.Finish() }

func (v *voter) Inherit(q, parent tree.Node) { v.reach[q] = v.reach[parent] }

// Score keeps the nodes that may hold a neighbour of some query.
func (v *voter) Score(q tree.Node, pairs *traverse.Pairs) {
	reach := v.reach[q]
	for i, r := range pairs.Nodes {
		if pairs.Far[i] < reach && v.join.References().Count(r)-ownRows(v.join) >= v.k {
			reach = pairs.Far[i]
		}
	}
	for i, near := range pairs.Near {
		if near > reach {
			pairs.Verdicts[i] = traverse.Done
		}
	}
	v.reach[q] = reach
}

func (v *voter) Base(q tree.Node, references []tree.Node) {
	const maxPause = 32
	start, end := v.join.Queries().Span(q)
	switch class, ok := v.landslide(references); {
	case ok:
		for _, query := range v.join.Queries().Storage().Rows[start:end] {
			v.declare(query, class)
		}
	case v.search.Ranks():
		v.finder.Leaf(q)
	case v.rest > 0:
		v.rest--
		v.finder.Leaf(q)
	case v.poll(start, end):
		v.pause = 0
	default:
		v.pause = min(2*v.pause+1, maxPause)
		v.rest = v.pause
		v.finder.Leaf(q)
	}
}

// landslide returns the class that wins the vote of any k references from some nodes, if one does.
func (v *voter) landslide(references []tree.Node) (class int32, ok bool) {
	var leader party
	n := 0
	for _, r := range references {
		leader, n = leader.merge(v.parties[r]), n+v.join.References().Count(r)
	}
	dissent := n - int(leader.size)
	return leader.class, dissent == 0 || v.byHeads() && dissent < v.k-dissent
}

// take counts the votes that the finder found.
func (v *voter) take(position int, rows []int64, squared []float64) {
	v.found = v.found[:0]
	for _, row := range rows {
		v.found = append(v.found, v.tagOf(row))
	}
	v.count(position, v.found, squared)
}

// count records the vote of a query's sorted neighbours, which may include itself.
func (v *voter) count(position int, tags []tag, squared []float64) {
	b, query := &v.ballots, v.join.Queries().Storage().Rows[position]
	b.classes, b.distances, v.kth = b.classes[:0], b.distances[:0], squared[len(tags)-1]
	for i, t := range tags {
		if len(b.classes) < v.k && (t>>32 != query || !v.join.SkipsSelf()) {
			b.classes, b.distances = append(b.classes, int32(t)), append(b.distances, squared[i])
		}
	}
	if v.byDistance {
		v.join.Queries().Space().Distances(b.distances)
	}
	winner, total := b.count(v.byDistance)
	v.declare(query, winner)
	if v.shares != nil {
		for _, class := range b.classes {
			v.shares[int(query)*len(v.labels)+int(class)] = b.votes[class] / total
		}
	}
}

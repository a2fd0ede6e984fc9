package neighbor

import (
	"math"
	"math/bits"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/flat"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/sweep"
	"github.com/dualtree/dualtree/purego"
)

// A scanner compares a batch of queries with panels, and finds the strips that may
// hold a reference under a query's limit. Distances are scaled and signed as the panels' are.
type scanner struct {
	panels *panels

	twins, bars, products []purego.Twin
	norms                 []float64 // |q|²
	places                []int64

	marks  []uint64 // a bit for each query and strip
	visits []int64
}

// shut is the limit of a query that keeps nothing, and open of one that keeps all.
const shut, open = -1e30, 1e30

// resize makes room for n queries, filled out to whole groups with some that are shut.
func (s *scanner) resize(n int) {
	rows := (n + purego.FilterRows - 1) / purego.FilterRows * purego.FilterRows
	s.twins, s.bars = memory.Resize(s.twins, rows*s.panels.terms()), memory.Resize(s.bars, rows)
	s.products, s.places = memory.Resize(s.products, (rows+1)*panelWidth), memory.Resize(s.places, (rows+1)*purego.PanelBlocks)
	s.norms = memory.Resize(s.norms, rows)
	clear(s.twins)
	clear(s.norms)
	for query := n; query < rows; query++ {
		s.setLimit(query, shut)
	}
}

// set makes one of some points a query.
func (s *scanner) set(query int, points *purego.Columns, index int) {
	const group = purego.FilterRows
	p := s.panels
	own := s.twins[query/group*group*p.terms()+query%group:]
	own[0] = purego.Twin{1, 1}
	for axis, centre := range p.centre {
		x := (points.Data[axis*points.Stride+index] - centre) * p.scale * -p.sign
		own[(axis+1)*group] = purego.Twin{float32(x), float32(x)}
		s.norms[query] += x * x
	}
}

func (s *scanner) setLimit(query int, limit float64) {
	p := s.panels
	bar := float32(s.norms[query]*(p.sign/2-p.slop) - limit/2 - 2*p.slop*math.Abs(limit) - underflow)
	s.bars[query] = purego.Twin{bar, bar}
}

// meet returns query*PanelBlocks + strip for each find in a panel. Their products are in the same order.
func (s *scanner) meet(panel int) (places []int64) {
	return s.places[:cpu.Filter(s.products, s.places, s.twins, s.bars, s.panels.panel(panel))]
}

// scan stands in for [sweep.Sweep.FromTop]. It passes over only blocks that have no
// reference under their query's bound, so the consumer's answer is the same.
func (s *scanner) scan(through *sweep.Sweep, asked []int64) {
	p := s.panels
	s.resize(len(asked))
	for i, visit := range asked {
		query, _ := sweep.Unpack(visit)
		s.set(i, &through.Points, query)
		s.setLimit(i, p.scaled(through.Bound[query]))
	}
	words := p.count()*purego.PanelBlocks/64 + 1
	s.marks = memory.Resize(s.marks, len(asked)*words)
	clear(s.marks)
	for panel := 0; panel < p.count() && !through.Worker.Stopped(); panel++ {
		for _, place := range s.meet(panel) {
			strip := panel*purego.PanelBlocks + int(place)%purego.PanelBlocks
			s.marks[int(place)/purego.PanelBlocks*words+strip/64] |= 1 << (strip % 64)
		}
	}
	through.Worker.Stats.Pairs += int64(len(asked)) * int64(through.Tree.Len)

	for i := 0; i < len(asked) && !through.Worker.Stopped(); i++ {
		s.visits = s.visits[:0]
		for w, word := range s.marks[i*words:][:words] {
			for ; word != 0; word &= word - 1 {
				block := (w*64 + bits.TrailingZeros64(word)) * stripPoints / flat.Lanes
				if s.visits = append(s.visits, asked[i]+int64(block)); through.Tree.Holds(0, block+1) {
					s.visits = append(s.visits, asked[i]+int64(block+1))
				}
			}
		}
		through.FromBlocks(s.visits)
	}
}

package npoint

import "math/bits"

// A rowScale weighs the points of a bit row a byte at a time.
type rowScale struct {
	weights *[leafPoints]float64
	sums    [leafWords][8][256]float64 // by word, byte and that byte's value
}

func (s *rowScale) set(weights *[leafPoints]float64) {
	if s.weights == weights {
		return
	}
	s.weights = weights
	for point, weight := range weights {
		sums, bit := &s.sums[point/wordBits][point%wordBits/8], 1<<(point%8)
		with := sums[bit:][:bit]
		for i, without := range sums[:bit] {
			with[i] = without + weight
		}
	}
}

func (s *rowScale) weigh(r *bitRow) (weight float64) {
	for w, x := range r {
		if t := &s.sums[w]; x != 0 {
			weight += (t[0][byte(x)] + t[1][byte(x>>8)]) + (t[2][byte(x>>16)] + t[3][byte(x>>24)]) +
				((t[4][byte(x>>32)] + t[5][byte(x>>40)]) + (t[6][byte(x>>48)] + t[7][byte(x>>56)]))
		}
	}
	return weight
}

// weighEdges is countEdges with weights: those given for the rows, and the scale's for the columns.
func (s *rowScale) weighEdges(l *link, rows, columns *bitRow, weights *[leafPoints]float64) (count uint64, weight float64) {
	var edges bitRow
	for w, word := range rows {
		for ; word != 0; word &= word - 1 {
			if row := w*wordBits + bits.TrailingZeros64(word); edges.intersect(&l.rows[row], columns) {
				count += uint64(edges.count())
				weight += weights[row] * s.weigh(&edges)
			}
		}
	}
	return count, weight
}

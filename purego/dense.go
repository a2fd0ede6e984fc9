package purego

// GaussDense is [Gauss] for all pairs of some queries and points. sums has a value
// for each query, in whole blocks. spans lists runs of points, as a start and an end each.
func GaussDense(sums []float64, spans []int64, queries, points *Columns, weights []float64, scale float64, poly []float64) {
	dense(sums, spans, queries, points, weights, func(tile []float64) { Exp2(tile, scale, poly) })
}

func dense(sums []float64, spans []int64, queries, points *Columns, weights []float64, kernel func(tile []float64)) {
	tile := make([]float64, Lanes)
	for first := 0; first < len(sums); first += Lanes {
		for i := 0; i < len(spans); i += 2 {
			var sum [Lanes]float64
			for point := spans[i]; point < spans[i+1]; point++ {
				blockDistances((*[Lanes]float64)(tile), point<<32|int64(first/Lanes), points, queries)
				kernel(tile)
				for lane, k := range tile {
					sum[lane] += weights[point] * k
				}
			}
			for lane, s := range sum {
				sums[first+lane] += s
			}
		}
	}
}

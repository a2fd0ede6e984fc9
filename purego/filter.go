package purego

// A Twin is two float32s in one word.
type Twin = [2]float32

// The shape of [Filter]'s work.
const (
	// PanelBlocks is the number of blocks of twins in each row of a panel.
	PanelBlocks = 4
	// FilterRows is the number of queries that are taken together.
	FilterRows = 6
)

// Filter multiplies queries by a panel of references in float32, and keeps the
// blocks of products in which any is under its query's limit.
//
// The panel has a row for each term. queries has FilterRows twins for each term,
// and so on for each further FilterRows queries. bars has each query's limit,
// negated. Both halves of a query's twins are the same. It writes each block that it
// keeps to products, and query*PanelBlocks + block to places, in no fixed order.
// Vector forms fuse their operations.
func Filter(products []Twin, places []int64, queries, bars, panel []Twin) (n int) {
	const width = PanelBlocks * Lanes
	terms := len(panel) / width
	for query, bar := range bars {
		var sums [width]Twin
		own := queries[query/FilterRows*FilterRows*terms+query%FilterRows:]
		for term := range terms {
			factor := own[term*FilterRows][0]
			for i, x := range (*[width]Twin)(panel[term*width:]) {
				sums[i][0] += factor * x[0]
				sums[i][1] += factor * x[1]
			}
		}
		for block := range PanelBlocks {
			kept := 0
			for i, sum := range sums[block*Lanes:][:Lanes] {
				products[n*Lanes+i] = sum
				kept |= oneIf(sum[0]+bar[0] < 0) | oneIf(sum[1]+bar[1] < 0)
			}
			places[n] = int64(query*PanelBlocks + block)
			n += kept
		}
	}
	return n
}

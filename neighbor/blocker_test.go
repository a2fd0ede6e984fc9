package neighbor_test

import (
	"testing"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/traverse"
)

func TestBlockedSearchIsExact(t *testing.T) {
	const n, dim, k = 700, 33, 5
	uniform := oracle.Generate("uniform", n, dim, 1)
	outlier := uniform.Map(func(x float64, _ int) float64 { return x })
	outlier.Data[dim] = 1e12 // leaves float32 unable to tell the others apart
	for name, points := range map[string]oracle.Points{
		"uniform": uniform, "outlier": outlier, "lattice": oracle.Generate("lattice", n, dim, 2),
		"offset": uniform.Map(func(x float64, _ int) float64 { return x + 5e6 }),
		"tiny":   uniform.Map(func(x float64, _ int) float64 { return x * 1e-149 }),
		"huge":   uniform.Map(func(x float64, _ int) float64 { return x * 1e149 }),
	} {
		c := oracle.Others(points, 0)
		oracle.EachISA(func(isa cpu.ISA) {
			var stats traverse.Stats
			got := oracle.Must(neighbor.Nearest(t.Context(), c.Join, k, &neighbor.NearestOptions{Run: traverse.Run{Stats: &stats}}))
			if name == "uniform" && stats.Pairs != n*n {
				t.Errorf("%v: %+v is not the work of a blocked search", isa, stats)
			}
			for _, query := range c.Sample(100) {
				rows, distances := got.Row(query)
				for i, want := range c.Nearest(query, k) {
					if rows[i] != want.Row || distances[i] != want.Distance {
						t.Fatalf("%s, %v, query %d: got %v at %v, want %v at %d", name, isa, query, rows, distances, want, i)
					}
				}
			}
		})
	}
}

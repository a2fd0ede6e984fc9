package kernel_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/kernel"
	"github.com/dualtree/dualtree/tree"
)

// From narrow to wide, these take visits, some tiles and all tiles. The last leaf has only two queries.
func TestEveryDirectMethod(t *testing.T) {
	const n = 33*64 + 2
	pole := family{name: "pole", formula: func(u2 float64) float64 { return 1 / (u2 * u2) }}
	for i, f := range append(families[:len(families):len(families)], pole) {
		dim, random := 3+i%3*3, oracle.Random(uint64(i))
		points := oracle.Generate("uniform", n, dim, 1)
		if i%2 == 0 {
			points.Space = tree.Euclidean().Periodic(1)
		}
		p := problem{Case: oracle.Others(points, 0), family: f, eps: 1e-3, columns: 1 + i/2%2}
		for range n * p.columns {
			p.weights = append(p.weights, math.Pow(10, 6*random.Float64()))
		}
		spacing := math.Sqrt(p.Nearest(0, 1)[0].Squared)
		for _, p.h = range []float64{spacing / 10, spacing, 10 * spacing}[:1+oracle.Scale(2)] {
			t.Run(fmt.Sprint(f.name, " ", p.h), func(t *testing.T) {
				sums := oracle.Must(kernel.Sum(t.Context(), p.Join, f.kernel(p.h), p.eps, p.options(0)))
				p.check(t, sums, 10)
				last := p.Join.Queries().Row(n - 1)
				if want := p.Sums(last, f.at(p.h), p.weights, p.columns)[0]; !want.Admits(sums[last*p.columns], p.eps) {
					t.Errorf("the last query got %v, want %+v", sums[last*p.columns], want)
				}
			})
		}
	}
}

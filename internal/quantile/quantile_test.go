package quantile_test

import (
	"slices"
	"testing"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/internal/memory"
	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/internal/quantile"
)

func TestSelectMatchesSorting(t *testing.T) {
	for _, shape := range oracle.Shapes() {
		for _, n := range []int{1, 48, 49, 300, 1025, oracle.Scale(20_001)} {
			original := oracle.Generate(shape, n, 1, 1).Data
			values, scratch := append(memory.Resize[float64](nil, n)[:0], original...), memory.Resize[float64](nil, n)
			sorted := slices.Sorted(slices.Values(values))
			oracle.EachISA(func(isa cpu.ISA) {
				for _, i := range []int{0, n / 7, (n - 1) / 2, n / 2, n - 1} {
					if got := quantile.Select(values, scratch, i); got != sorted[i] || !slices.Equal(values, original) {
						t.Fatalf("%v, %s, index %d of %d: got %v, want %v and the input unchanged", isa, shape, i, n, got, sorted[i])
					}
				}
			})
		}
	}
}

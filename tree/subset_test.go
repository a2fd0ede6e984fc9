package tree_test

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/tree"
)

func TestSubsetKeepsStoredCoordinates(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		all := oracle.DrawFrame(t).DrawMetric(t).Draw(t, 200).Tree(0)
		var positions []int
		for position := all.Len() - 1; position >= 0; position -= 3 {
			positions = append(positions, position)
		}
		some := oracle.Must(all.Subset(positions, 0))
		if err := tree.Cross(some, all).Check(); err != nil || some.Len() != len(positions) {
			t.Fatalf("%d points of %d, %v", some.Len(), len(positions), err)
		}
		for i := range some.Len() {
			if squared := some.SquaredDistance(i, all, positions[some.Row(i)]); squared != 0 {
				t.Fatalf("row %d moved by √%g", some.Row(i), squared)
			}
		}
		if _, err := all.Subset([]int{all.Len()}, 0); !errors.Is(err, tree.ErrArgument) {
			t.Fatalf("a position past the end gave %v", err)
		}
	})
}

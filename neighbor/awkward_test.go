package neighbor_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/neighbor"
	"github.com/dualtree/dualtree/tree"
)

func TestStreamStopsWithinARoundWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	err := neighbor.Stream(ctx, tree.All(build(1, 1, 2, 3)), 9, func(int, []int, []float64) error {
		calls++
		cancel()
		return nil
	}, nil)
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestErrorsNameTheArgument(t *testing.T) {
	ctx, join := t.Context(), tree.All(build(1, 1, 2))
	halfOpen := neighbor.Region{Min: []float64{0, 0}, Max: []float64{1, math.Inf(1)}}
	in := func(space tree.Space) error {
		return errorOf(neighbor.CountIn(oracle.Must(tree.New([]float64{0, -1}, 2, &tree.Options{Space: space})), halfOpen, nil))
	}
	for name, err := range map[string]error{
		"radii[1]":            errorOf(neighbor.Counts(ctx, join, []float64{1, math.NaN()}, nil)),
		"Radii":               errorOf(neighbor.CountTo(join.References(), []float64{0}, 0, &neighbor.CountOptions{Radii: []float64{1}})),
		"Core":                errorOf(neighbor.SpanningTree(ctx, join.References(), &neighbor.SpanningOptions{Core: 2})),
		"axis 1, which wraps": in(tree.Euclidean().Periodic(5)),
		"both ends":           in(tree.Sphere(1)),
	} {
		if !errors.Is(err, tree.ErrArgument) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

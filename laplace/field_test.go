package laplace_test

import (
	"errors"
	"testing"

	"github.com/dualtree/dualtree/internal/oracle"
	"github.com/dualtree/dualtree/laplace"
	"github.com/dualtree/dualtree/tree"
)

func TestFieldMatchesDirectSums(t *testing.T) {
	for dim := 1; dim <= 3; dim++ {
		c := oracle.Cross(oracle.Generate("lattice", 20, dim, 2), oracle.Generate("decimals", 900, dim, 1), 0)
		p := newProblem(c, neutral(900, 2), 0.2*float64(dim%2))
		for _, slopes := range []int{0, dim} {
			p.options.Gradient = slopes > 0
			for _, eps := range tolerances {
				field := oracle.Must(laplace.NewField(c.Join.References(), eps, &p.options))
				for i, want := range p.truths {
					got := oracle.Must(field.At([]float64{7}, c.Queries.Row(i)))
					if len(got) != 2+slopes || got[0] != 7 || !want.admits(got[1], got[2:], eps) {
						t.Fatalf("%d-D, eps %g, query %d: got %v, want %+v", dim, eps, i, got, want)
					}
				}
			}
		}
	}
}

func TestFieldMakesNoGarbage(t *testing.T) {
	field := oracle.Must(laplace.NewField(oracle.Generate("uniform", 900, 2, 1).Tree(0), 1e-3, &laplace.Options{Gradient: true}))
	dst, p := make([]float64, 0, 3), []float64{0.5, 0.5}
	if bytes := oracle.Allocated(t, func() { oracle.Must(field.At(dst, p)) }); bytes > 0 {
		t.Errorf("allocated %d bytes", bytes)
	}
}

func TestFieldRefusals(t *testing.T) {
	if _, err := laplace.NewField(nil, 0, nil); !errors.Is(err, tree.ErrArgument) {
		t.Errorf("no tree: %v", err)
	}
	if _, err := new(laplace.Field).At(nil, nil); !errors.Is(err, tree.ErrArgument) {
		t.Errorf("zero field: %v", err)
	}
	field := oracle.Must(laplace.NewField(oracle.Generate("uniform", 9, 2, 1).Tree(0), 0, nil))
	for _, p := range [][]float64{{1, 2, 3}, {1, 1e200}} {
		if got, err := field.At(nil, p); len(got) > 0 || !errors.Is(err, tree.ErrPoint) {
			t.Errorf("%v: %v, %v", p, got, err)
		}
	}
}

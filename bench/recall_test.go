package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dualtree/dualtree/neighbor"
)

func TestRecallIsReported(t *testing.T) {
	var out strings.Builder
	if err := run(&out, tiny(t, "-problem=recall"), problems); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`(?s)exact +\S+ +1.00x +1.000 +1.000 .*eps 1 .*rank 100 `).MatchString(out.String()) {
		t.Errorf("rows are missing from\n%s", &out)
	}
}

func TestRecallCountsMisses(t *testing.T) {
	found := &neighbor.Neighbors{K: 2, Index: make([]int, 4), Distance: []float64{1, 4, 3, 5}}
	truth := []float64{1, 2, 3, 4, 5}
	if got, want := (approximation{rank: 2}).judge(found, [][]float64{truth, truth}), (quality{0.25, 3, 0.5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

package laplace

import "testing"

var usualFewPoints = fewPoints

// The tests' sets are small, but must meet as many series as large ones do.
func init() { fewPoints = 0 }

// UseUsualCosts undoes that for one test.
func UseUsualCosts(t *testing.T) {
	fewPoints = usualFewPoints
	t.Cleanup(func() { fewPoints = 0 })
}

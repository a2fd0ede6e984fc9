package series

import (
	"fmt"

	"github.com/dualtree/dualtree/purego"
	"github.com/dualtree/dualtree/tree"
)

// CheckBandwidth refuses a bandwidth whose square or its inverse would not be a normal number.
func CheckBandwidth(h float64) error {
	if !(h >= 1e-150 && h <= 1e150) {
		return fmt.Errorf("%w: bandwidth %g is not between 1e-150 and 1e150", tree.ErrArgument, h)
	}
	return nil
}

// InBlocks applies to any slice a routine that works on whole blocks.
func InBlocks(values []float64, routine func([]float64)) {
	whole := len(values) &^ (purego.Lanes - 1)
	routine(values[:whole])
	if rest := values[whole:]; len(rest) > 0 {
		block := make([]float64, purego.Lanes)
		copy(block, rest)
		routine(block)
		copy(rest, block)
	}
}

package purego

// Step replaces each x by 1 if it is under edge, and otherwise by 0. Vector forms
// overwrite the rest of the last block.
func Step(values []float64, edge float64) {
	for i, x := range values {
		values[i] = float64(oneIf(x < edge))
	}
}

// Horner replaces each x by a polynomial of it, which has 3 or 11 coefficients,
// the constant term first. Vector forms fuse their operations, and overwrite the
// rest of the last block.
func Horner(values, poly []float64) {
	for i, x := range values {
		p := 0.0
		for j := len(poly) - 1; j >= 0; j-- {
			p = p*x + poly[j]
		}
		values[i] = p
	}
}

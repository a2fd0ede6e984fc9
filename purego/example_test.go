package purego_test

import (
	"fmt"

	"github.com/dualtree/dualtree/purego"
)

// A routine works on a batch in place. Its slices have room for whole blocks.
func ExampleRoots() {
	distances := append(make([]float64, 0, purego.Lanes), 1, 4, 25)
	purego.Roots(distances)
	fmt.Println(distances)
	// Output: [1 2 5]
}

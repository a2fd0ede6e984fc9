package cpu_test

import (
	"fmt"

	"github.com/dualtree/dualtree/cpu"
)

func ExampleUse() {
	restore := cpu.Use(cpu.PureGo)
	defer restore()
	fmt.Println(cpu.Active())
	// Output: purego
}

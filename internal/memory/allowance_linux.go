package memory

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"
)

// allowance is the most bytes that ulimit lets this process allocate, less a share for Go's runtime.
var allowance = sync.OnceValue(func() float64 {
	bytes := ulimit(syscall.RLIMIT_DATA)
	if addresses := ulimit(syscall.RLIMIT_AS); addresses < math.MaxInt64 {
		bytes = min(bytes, max(addresses-reserved(), 0))
	}
	return bytes * 7 / 8
})

func ulimit(resource int) float64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(resource, &limit) != nil {
		return math.Inf(1)
	}
	return float64(limit.Cur)
}

// reserved is the address space that is taken but holds no data, or 0 if that is unknown.
// Go's runtime alone takes most of a gigabyte.
func reserved() float64 {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0
	}
	var size, other, data float64 // in pages
	if _, err := fmt.Sscan(string(statm), &size, &other, &other, &other, &other, &data); err != nil {
		return 0
	}
	return (size - data) * float64(os.Getpagesize())
}

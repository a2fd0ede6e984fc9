package memory

import (
	"math"
	"sync"
	"syscall"
)

// allowance is the most bytes that ulimit lets this process allocate, less a share for Go's runtime.
var allowance = sync.OnceValue(func() float64 {
	bytes := math.Inf(1)
	for _, resource := range []int{syscall.RLIMIT_DATA, syscall.RLIMIT_AS} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			bytes = min(bytes, float64(limit.Cur))
		}
	}
	return bytes * 7 / 8
})

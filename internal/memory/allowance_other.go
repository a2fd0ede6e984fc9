//go:build !linux

package memory

import "math"

func allowance() float64 { return math.Inf(1) }

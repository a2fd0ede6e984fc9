//go:build linux

package memory

import "testing"

func TestWhatTheProcessCannotHoldIsRefused(t *testing.T) {
	defer func(old func() float64) { allowance = old }(allowance)
	allowance = func() float64 { return 1000 }
	if CheckResult(1001, 0) == nil || CheckInput(1001) == nil {
		t.Error("1001 bytes passed an allowance of 1000")
	}
	if CheckResult(1000, 0) != nil || CheckInput(1000) != nil {
		t.Error("1000 bytes were refused")
	}
}

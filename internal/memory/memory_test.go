//go:build linux

package memory

import (
	"crypto/rand"
	"strings"
	"syscall"
	"testing"
)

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

func TestReservedAddressesAreCounted(t *testing.T) {
	const size = 256 << 20
	before := reserved()
	region, err := syscall.Mmap(-1, 0, size, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	if grown := reserved() - before; grown < size/2 {
		t.Errorf("reserving %d bytes counted as %.0f", size, grown)
	}
	if err := syscall.Munmap(region); err != nil {
		t.Error(err)
	}
}

func TestAStreamIsReadOnlyWhileItFits(t *testing.T) {
	defer func(old func() float64) { allowance = old }(allowance)
	allowance = func() float64 { return 3000 }
	text := strings.Repeat("x", 1000)
	if got, err := ReadAll(strings.NewReader(text)); err != nil || string(got) != text {
		t.Errorf("read %d bytes of 1000: %v", len(got), err)
	}
	if _, err := ReadAll(rand.Reader); err == nil {
		t.Error("an endless stream was not refused")
	}
}

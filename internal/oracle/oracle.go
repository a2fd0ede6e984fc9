// Package oracle serves the module's tests: it draws awkward point sets, and
// answers problems about them by brute force.
//
// Properties run from a fixed seed. For a wider search, give a package's tests
// -rapid.seed=0 and -rapid.checks=N.
package oracle

import (
	"flag"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dualtree/dualtree/cpu"
)

// T is the part of a test that *testing.T and *rapid.T share.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// The command line is parsed later, so it overrides these.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Check tests a property. With -short it tries a fifth of the cases.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}

// Must returns a call's result, and panics on its error.
func Must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// Scale returns n, or a tenth of it with -short.
func Scale(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

// EachISA calls f with each available instruction set active in turn. No test of
// the package may run in parallel with it.
func EachISA(f func(cpu.ISA)) {
	for _, isa := range cpu.Available() {
		func() {
			defer cpu.Use(isa)()
			f(isa)
		}()
	}
}

// Recovered returns the value that f panics with, or nil.
func Recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// Allocated returns the bytes that a call of f allocates once its pools are warm.
// That is the least of some calls, as a pool may drop its contents at any time. It
// skips the test under the race detector, which makes pools do so on purpose.
func Allocated(t *testing.T, f func()) uint64 {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector changes what is allocated")
	}
	var rounds [6]uint64
	for i := range rounds {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		rounds[i] = after.TotalAlloc - before.TotalAlloc
	}
	return slices.Min(rounds[:])
}

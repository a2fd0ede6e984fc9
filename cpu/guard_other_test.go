//go:build !unix

package cpu_test

func guarded(size int) []byte { return make([]byte, size) }

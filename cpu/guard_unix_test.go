//go:build unix

package cpu_test

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/dualtree/dualtree/internal/oracle"
)

// guarded returns size bytes, a multiple of the page, between two pages that fault.
func guarded(size int) []byte {
	page := os.Getpagesize()
	all := oracle.Must(unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE))
	if err := unix.Mprotect(all[page:][:size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		panic(err)
	}
	return all[page:][:size]
}

package memory

import (
	"os"
	"syscall"
	"unsafe"
)

// adviseHugePages asks for huge pages under a large array. Faulting in small
// pages can cost as much as the search that fills them.
func adviseHugePages[T any](s []T) {
	const worthwhile = 4 << 20
	size := uintptr(len(s)) * unsafe.Sizeof(s[0])
	if size < worthwhile {
		return
	}
	start := unsafe.Pointer(unsafe.SliceData(s))
	toPage := -uintptr(start) % uintptr(os.Getpagesize())
	_ = syscall.Madvise(unsafe.Slice((*byte)(start), size)[toPage:], syscall.MADV_HUGEPAGE) // only a hint
}

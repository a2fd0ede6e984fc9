package memory

import (
	"syscall"
	"unsafe"
)

// adviseHugePages asks for huge pages under a large array. Faulting in small
// pages can cost as much as the search that fills them.
func adviseHugePages[T any](s []T) {
	const hugePage = 2 << 20
	size := uintptr(len(s)) * unsafe.Sizeof(s[0])
	if size < hugePage {
		return
	}
	// The pages at both ends are shared with the rest of the heap, which is harmless.
	start := uintptr(unsafe.Pointer(unsafe.SliceData(s)))
	first, end := start&^(hugePage-1), (start+size+hugePage-1)&^(hugePage-1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, first, end-first, syscall.MADV_HUGEPAGE) // only a hint
}

// Package memory sizes the large arrays of trees and results.
package memory

import (
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/dualtree/dualtree/cpu"
	"github.com/dualtree/dualtree/purego"
)

// Resize returns s with length n, reusing its array if that is large enough.
// The contents are unspecified. T holds no pointers.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	room := n
	if cap(s) > 0 {
		room += n / 8 // a slice that has grown once may well creep on
	}
	s = make([]T, n, Padded(room))
	adviseHugePages(s)
	return s
}

// Blocks is the number of blocks that n values occupy.
func Blocks(n int) int { return int((uint(n) + purego.Lanes - 1) / purego.Lanes) }

// Padded is n, filled out to whole blocks.
func Padded(n int) int { return Blocks(n) * purego.Lanes }

// Ones is for the routines that take factors where there are none. It is never written.
var Ones = [256]float64(slices.Repeat([]float64{1}, 256))

// Prefetch is [cpu.Prefetch] for any table of 8-byte values.
func Prefetch[T int | int64 | float64](table []T, starts []int64, width int) {
	if unsafe.Sizeof(table[0]) == 8 {
		cpu.Prefetch(unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(table))), len(table)), starts, width)
	}
}

// CheckResult refuses a result of more bytes than a limit, whose default is 16 GiB.
func CheckResult(bytes float64, limit int64) error {
	if limit <= 0 {
		limit = 16 << 30
	}
	if limit = min(limit, math.MaxInt, 1<<47); bytes > float64(limit) {
		return fmt.Errorf("the result takes %.0f bytes, over the limit of %d", bytes, limit)
	}
	return checkAllowance("the result", bytes)
}

// CheckInput refuses to read a file into more bytes than the process can have.
func CheckInput(bytes float64) error { return checkAllowance("reading it", bytes) }

// ReadAll is [io.ReadAll], but refuses a stream that the process cannot hold.
func ReadAll(r io.Reader) ([]byte, error) {
	const copies = 3 // the bytes as they grow, and then their values
	most := int64(min(allowance(), math.MaxInt) / copies)
	data, err := io.ReadAll(io.LimitReader(r, most+1))
	if int64(len(data)) > most {
		return nil, fmt.Errorf("this process has room for a stream of only %d bytes", most)
	}
	return data, err
}

// checkAllowance gives an error for what would surely end the process, as Go cannot recover from a failed allocation.
func checkAllowance(what string, bytes float64) error {
	if most := min(allowance(), math.MaxInt); bytes > most {
		return fmt.Errorf("%s takes %.0f bytes, but this process has room for %.0f", what, bytes, most)
	}
	return nil
}

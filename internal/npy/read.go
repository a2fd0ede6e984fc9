// Package npy reads and writes NumPy's .npy and .npz files.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dualtree/dualtree/internal/memory"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

// ErrFormat marks a file that is damaged or holds something other than real numbers.
var ErrFormat = errors.New("unreadable .npy file")

const (
	maxHeader = 1 << 16
	chunk     = 1 << 13 // elements converted at a time, so that they stay in cache
)

// Read reads a .npy file of size bytes and returns its shape and its values in row-major order.
// It allocates only once the header agrees with size.
func Read(r io.Reader, size int64) (shape []int, values []float64, err error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, nil, err
	}
	count := 1.0 // a float cannot wrap, and is exact for any real file
	for _, n := range h.shape {
		count *= float64(n)
	}
	if need, have := count*float64(h.itemSize), size-h.length; need != float64(have) {
		return nil, nil, fmt.Errorf("%w: shape %v needs %.0f bytes of data, but there are %d", ErrFormat, h.shape, need, have)
	}
	if len(h.shape) > 0 && int64(h.shape[0]) > math.MaxInt32 {
		return nil, nil, fmt.Errorf("%w: shape %v has over %d rows", ErrFormat, h.shape, math.MaxInt32)
	}
	bytes := 8 * count
	if h.fortran {
		bytes *= 2 // reordering takes a copy
	}
	if err := memory.CheckInput(bytes); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrFormat, err)
	}

	values = memory.Resize(values, int(count))
	buffer := make([]byte, chunk*h.itemSize)
	for part := range slices.Chunk(values, chunk) {
		raw := buffer[:len(part)*h.itemSize]
		if _, err := io.ReadFull(r, raw); err != nil {
			return nil, nil, fmt.Errorf("%w: %w", ErrFormat, err)
		}
		if h.bigEndian {
			swapBytes(raw, h.itemSize)
		}
		h.decode(part, raw)
	}
	if h.fortran && len(h.shape) > 1 {
		values = rowMajor(values, h.shape)
	}
	return h.shape, values, nil
}

type header struct {
	length             int64 // bytes before the data
	shape              []int
	itemSize           int
	bigEndian, fortran bool
	decode             decoder
}

var (
	typeField  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|])(\w+)['"]`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

func readHeader(r io.Reader) (*header, error) {
	text, length, err := headerText(r)
	if err != nil {
		return nil, fmt.Errorf("%w: header: %w", ErrFormat, err)
	}
	kind := typeField.FindStringSubmatch(text)
	order := orderField.FindStringSubmatch(text)
	shape := shapeField.FindStringSubmatch(text)
	if order == nil || shape == nil {
		return nil, fmt.Errorf("%w: malformed header %.100q", ErrFormat, text)
	}
	if kind == nil || decoders[kind[2]] == nil {
		return nil, fmt.Errorf("%w: the type must be float32, float64, integer or bool, but the header is %.100q", ErrFormat, text)
	}
	h := &header{
		length:    length,
		itemSize:  int(kind[2][1] - '0'),
		bigEndian: kind[1] == ">",
		fortran:   order[1] == "True",
		decode:    decoders[kind[2]],
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // Python 2 wrote 3L
		if err != nil || n < 0 {
			return nil, fmt.Errorf("%w: impossible shape (%.100s)", ErrFormat, shape[1])
		}
		h.shape = append(h.shape, n)
	}
	return h, nil
}

// headerText returns the header's Python dictionary and the number of bytes read.
func headerText(r io.Reader) (string, int64, error) {
	var lead [len(Magic) + 2]byte
	if _, err := io.ReadFull(r, lead[:]); err != nil {
		return "", 0, err
	}
	version := lead[len(Magic)]
	if string(lead[:len(Magic)]) != Magic || version < 1 || version > 3 {
		return "", 0, errors.New("not format version 1, 2 or 3")
	}
	var field [4]byte
	width := len(field)
	if version == 1 {
		width = 2
	}
	if _, err := io.ReadFull(r, field[:width]); err != nil {
		return "", 0, err
	}
	length := le.Uint32(field[:])
	if length > maxHeader {
		return "", 0, fmt.Errorf("implausible length %d", length)
	}
	text := make([]byte, length)
	_, err := io.ReadFull(r, text)
	return strings.TrimSpace(string(text)), int64(len(lead) + width + len(text)), err
}

// A decoder fills values from little-endian items.
type decoder func(values []float64, raw []byte)

var le = binary.LittleEndian

var decoders = map[string]decoder{
	"f8": func(values []float64, raw []byte) {
		for i := range values {
			values[i] = math.Float64frombits(le.Uint64(raw[8*i:]))
		}
	},
	"f4": func(values []float64, raw []byte) {
		for i := range values {
			values[i] = float64(math.Float32frombits(le.Uint32(raw[4*i:])))
		}
	},
	"i1": integers[int8], "i2": integers[int16], "i4": integers[int32], "i8": integers[int64],
	"u1": integers[uint8], "u2": integers[uint16], "u4": integers[uint32], "u8": integers[uint64],
	"b1": integers[uint8],
}

func integers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](values []float64, raw []byte) {
	switch len(raw) / len(values) {
	case 1:
		for i := range values {
			values[i] = float64(T(raw[i]))
		}
	case 2:
		for i := range values {
			values[i] = float64(T(le.Uint16(raw[2*i:])))
		}
	case 4:
		for i := range values {
			values[i] = float64(T(le.Uint32(raw[4*i:])))
		}
	default:
		for i := range values {
			values[i] = float64(T(le.Uint64(raw[8*i:])))
		}
	}
}

// swapBytes makes big-endian items little-endian.
func swapBytes(raw []byte, size int) {
	for item := range slices.Chunk(raw, size) {
		switch size {
		case 4:
			le.PutUint32(item, binary.BigEndian.Uint32(item))
		case 8:
			le.PutUint64(item, binary.BigEndian.Uint64(item))
		default:
			slices.Reverse(item)
		}
	}
}

// rowMajor reorders values whose first index varies fastest.
func rowMajor(values []float64, shape []int) []float64 {
	if len(values) == 0 {
		return values
	}
	// starts has the place of each cell of the first row.
	starts, stride := []int{0}, shape[0]
	for _, n := range shape[1:] {
		var finer []int
		for _, start := range starts {
			for i := range n {
				finer = append(finer, start+i*stride)
			}
		}
		starts, stride = finer, stride*n
	}
	out := memory.Resize[float64](nil, len(values))
	for row := range shape[0] {
		for c, start := range starts {
			out[row*len(starts)+c] = values[start+row]
		}
	}
	return out
}

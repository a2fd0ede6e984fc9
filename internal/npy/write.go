package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Array is a named, row-major array of int64, float64 or text. An empty Shape means one number.
type Array struct {
	Name   string
	Shape  []int
	Ints   []int // the values, if not nil
	Floats []float64
	Texts  []string // the values, if not nil
	// Columns, if set, holds a value for each column that says what it stands for.
	Columns *Array
}

// Ints returns an int64 array.
func Ints(name string, values []int, shape ...int) Array {
	if values == nil {
		values = []int{}
	}
	return Array{Name: name, Shape: shape, Ints: values}
}

// Floats returns a float64 array.
func Floats(name string, values []float64, shape ...int) Array {
	return Array{Name: name, Shape: shape, Floats: values}
}

// Texts returns an array of Unicode strings. values is not nil.
func Texts(name string, values []string, shape ...int) Array {
	return Array{Name: name, Shape: shape, Texts: values}
}

// Write writes a as a .npy file.
func Write(w io.Writer, a Array) error {
	if a.Texts != nil {
		return writeTexts(w, a)
	}
	if a.Ints != nil {
		return write(w, "<i8", 8, a.Shape, a.Ints, func(raw []byte, values []int) {
			for i, v := range values {
				le.PutUint64(raw[8*i:], uint64(v))
			}
		})
	}
	return write(w, "<f8", 8, a.Shape, a.Floats, func(raw []byte, values []float64) {
		for i, v := range values {
			le.PutUint64(raw[8*i:], math.Float64bits(v))
		}
	})
}

// writeTexts pads every string with zeros to the longest, in UTF-32.
func writeTexts(w io.Writer, a Array) error {
	width := 1
	for _, s := range a.Texts {
		if !utf8.ValidString(s) {
			return fmt.Errorf("%s %q is not UTF-8; save its table in that encoding", a.Name, s)
		}
		width = max(width, utf8.RuneCountInString(s))
	}
	return write(w, fmt.Sprintf("<U%d", width), 4*width, a.Shape, a.Texts, func(raw []byte, values []string) {
		clear(raw)
		for i, s := range values {
			for j, r := range []rune(s) {
				le.PutUint32(raw[4*(i*width+j):], uint32(r))
			}
		}
	})
}

func write[T any](w io.Writer, kind string, itemSize int, shape []int, values []T, encode func([]byte, []T)) error {
	sizes := ""
	for _, n := range shape {
		sizes += fmt.Sprintf("%d,", n)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", kind, sizes)
	// The format aligns the data to 64 bytes.
	text += strings.Repeat(" ", 63-(len(Magic)+4+len(text))%64) + "\n"
	lead := le.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text)))
	if _, err := w.Write(append(lead, text...)); err != nil {
		return err
	}
	items := max(1, 8*chunk/itemSize)
	raw := make([]byte, items*itemSize)
	for part := range slices.Chunk(values, items) {
		encode(raw, part)
		if _, err := w.Write(raw[:itemSize*len(part)]); err != nil {
			return err
		}
	}
	return nil
}

// WriteArchive writes arrays as a .npz file. It does not compress: that would take longer than most searches.
func WriteArchive(w io.Writer, arrays []Array) error {
	archive := zip.NewWriter(w)
	arrays = slices.Clone(arrays)
	for _, a := range arrays {
		if a.Columns != nil {
			arrays = append(arrays, *a.Columns)
		}
	}
	for _, a := range arrays {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.Name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		if err := Write(member, a); err != nil {
			return err
		}
	}
	return archive.Close()
}

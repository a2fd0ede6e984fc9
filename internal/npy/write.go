package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// An Array is a named, row-major array of int64 or float64. An empty Shape means one number.
type Array struct {
	Name   string
	Shape  []int
	Ints   []int // the values, if not nil
	Floats []float64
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

// Write writes a as a .npy file.
func Write(w io.Writer, a Array) error {
	if a.Ints != nil {
		return write(w, "<i8", a.Shape, a.Ints, func(raw []byte, values []int) {
			for i, v := range values {
				le.PutUint64(raw[8*i:], uint64(v))
			}
		})
	}
	return write(w, "<f8", a.Shape, a.Floats, func(raw []byte, values []float64) {
		for i, v := range values {
			le.PutUint64(raw[8*i:], math.Float64bits(v))
		}
	})
}

func write[T any](w io.Writer, kind string, shape []int, values []T, encode func([]byte, []T)) error {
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
	raw := make([]byte, 8*chunk)
	for part := range slices.Chunk(values, chunk) {
		encode(raw, part)
		if _, err := w.Write(raw[:8*len(part)]); err != nil {
			return err
		}
	}
	return nil
}

// WriteArchive writes arrays as a .npz file. It does not compress: that would take longer than most searches.
func WriteArchive(w io.Writer, arrays []Array) error {
	archive := zip.NewWriter(w)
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

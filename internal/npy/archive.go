package npy

import (
	"archive/zip"
	"fmt"
	"io"
)

// maxMember bounds what a member's header can make us allocate, as a compressed one may claim any size.
const maxMember = 1 << 30

// ReadArchive reads the named arrays of a .npz file, as floats.
func ReadArchive(path string, names ...string) ([]Array, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	arrays := make([]Array, len(names))
	for i, name := range names {
		if arrays[i], err = readMember(archive, name); err != nil {
			return nil, fmt.Errorf("array %s: %w", name, err)
		}
	}
	return arrays, nil
}

func readMember(archive *zip.ReadCloser, name string) (Array, error) {
	member, err := archive.Open(name + ".npy")
	if err != nil {
		return Array{}, err
	}
	defer member.Close()
	info, err := member.Stat()
	if err != nil {
		return Array{}, err
	}
	if info.Size() > maxMember {
		return Array{}, fmt.Errorf("%w: over %d bytes", ErrFormat, maxMember)
	}
	shape, values, err := Read(member, info.Size())
	if err == nil {
		_, err = io.Copy(io.Discard, member) // the checksum is tested at the end
	}
	return Floats(name, values, shape...), err
}

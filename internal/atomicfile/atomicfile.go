// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is a path and what to write there.
type File struct {
	Path string
	Fill func(io.Writer) error
}

// Check reports why path could not be written, and leaves nothing behind.
func Check(path string) error {
	if isStream(path) {
		return nil // opening a pipe and closing it would end its reader
	}
	d, err := newDraft(path)
	if err != nil {
		return describe(path, err)
	}
	d.discard()
	return nil
}

// Write fills a draft beside each file in turn, and renames them once all are complete.
// If it fails before that, or ctx ends, no file changes. Devices and pipes are written directly.
func Write(ctx context.Context, files ...File) error {
	var drafts []*draft
	for _, f := range files {
		d, err := newDraft(f.Path)
		if err != nil {
			return describe(f.Path, err)
		}
		defer d.discard()
		if err := errors.Join(f.Fill(cancellable{ctx, d.file}), d.file.Close()); err != nil {
			return describe(f.Path, err)
		}
		drafts = append(drafts, d)
	}
	for _, d := range drafts {
		if err := d.commit(); err != nil {
			return err
		}
	}
	return nil
}

// isStream also counts a file that standard output or error is sent to, as /dev/stdout may be.
// Replacing it would lose what was written there.
func isStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	return !info.Mode().IsRegular() && !info.IsDir() || os.SameFile(info, stdout) || os.SameFile(info, stderr)
}

// describe names the user's path in place of the draft's.
func describe(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

type draft struct {
	file   *os.File
	target string // empty if file is the stream itself
}

func newDraft(path string) (*draft, error) {
	if isStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		return &draft{file: file}, err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	mode := fs.FileMode(0o666)
	// A rename would replace even a read-only file, so ask whether this one may be written.
	if old, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		if info, err := old.Stat(); err == nil {
			mode = info.Mode().Perm()
		}
		_ = old.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// os.CreateTemp would leave the result readable by its owner alone.
	dir, _ := filepath.Split(path)
	file, err := os.OpenFile(dir+"."+rand.Text()+".part", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &draft{file, path}, nil
}

func (d *draft) commit() error {
	if d.target == "" {
		return nil
	}
	return os.Rename(d.file.Name(), d.target)
}

// discard does nothing to a draft that was renamed.
func (d *draft) discard() {
	_ = d.file.Close()
	if d.target != "" {
		_ = os.Remove(d.file.Name())
	}
}

type cancellable struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellable) Write(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.w.Write(p)
}

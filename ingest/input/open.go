package input

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

// Opener opens files and archive members, read-only. It is safe for concurrent use.
type Opener struct {
	// Scratch is a private folder for archive members that are too large to unpack in memory.
	Scratch string
	// Allocate returns zeroed memory for the next volume, which is needed only until that is emitted.
	Allocate func(size int) []byte
	// GoOnly halts the opener at the first file that needs a C library, which could crash the process.
	GoOnly bool

	halted   atomic.Bool
	steps    atomic.Int64
	patience atomic.Int64
	mutex    sync.Mutex
	archives map[File]func() (*archive, error)
	opened   []*Handle // under the archives
}

// Version differs after a file on disk has been changed or replaced.
type Version struct {
	size, modified int64
	inode          uint64
}

// Handle is an open file.
type Handle struct {
	Size    int64
	Version Version // zero for what was unpacked

	opener  *Opener
	content io.ReaderAt
	path    string // on disk, if the content is there
	release func() error
}

// Open opens a file. An archive member is unpacked whole, which also checks its sum.
func (o *Opener) Open(file File) (*Handle, error) {
	if o.Halted() {
		return nil, errHalted
	}
	if file.Member != "" {
		return o.openMember(file)
	}
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	f, err := os.OpenFile(string(file.Path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = Skip("not a regular file")
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	version := Version{info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino}
	return &Handle{Size: info.Size(), Version: version, opener: o, content: f, path: string(file.Path), release: f.Close}, nil
}

// Steps counts the work done on all files. While it grows, no reader is hung.
func (o *Opener) Steps() int64 { return o.steps.Add(o.patience.Load()) }

// Patiently runs work that no file can hang, however long it takes. Steps grows meanwhile.
func (o *Opener) Patiently(work func()) {
	o.patience.Add(1)
	defer o.patience.Add(-1)
	work()
}

var errHalted = errors.New("reading was stopped")

// Halt makes all further reading fail.
func (o *Opener) Halt() { o.halted.Store(true) }

// Halted reports whether the opener was halted, after which its errors say nothing about the files.
func (o *Opener) Halted() bool { return o.halted.Load() }

// Close closes the archives.
func (o *Opener) Close() {
	for _, h := range o.opened {
		h.Close()
	}
}

// ReadAt implements [io.ReaderAt].
func (h *Handle) ReadAt(p []byte, offset int64) (n int, err error) {
	const stride = 4 << 20 // so that a long read from a slow disk shows progress
	for n < len(p) && err == nil {
		if h.Step(); h.opener.Halted() {
			return n, errHalted
		}
		var got int
		got, err = h.content.ReadAt(p[n:min(n+stride, len(p))], offset+int64(n))
		n += got
	}
	return n, err
}

// Stream returns the content from its start.
func (h *Handle) Stream() io.Reader { return io.NewSectionReader(h, 0, h.Size) }

// Step records work that did not go through ReadAt.
func (h *Handle) Step() { h.opener.steps.Add(1) }

// AdmitC is asked before a C library sees any of the file.
func (h *Handle) AdmitC() error {
	if h.opener.GoOnly {
		h.opener.Halt()
		return errHalted
	}
	return nil
}

// Allocate calls the opener's.
func (h *Handle) Allocate(size int) []byte { return h.opener.Allocate(size) }

// Close releases the file. Nothing was written, so nothing can be lost.
func (h *Handle) Close() { _ = h.release() }

// DiskPath returns a name under which a C library finds the content, until Close.
func (h *Handle) DiskPath() (string, error) {
	if h.path != "" {
		return h.path, nil
	}
	copied, err := h.opener.spill(h.Stream())
	if err != nil {
		return "", err
	}
	h.Close()
	*h = *copied
	return h.path, nil
}

const maxInMemory = 16 << 20

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Keep reads a stream to its end, into memory or the scratch folder, and returns it as a file.
func (o *Opener) Keep(r io.Reader) (*Handle, error) {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	_, err := io.CopyN(buffer, r, maxInMemory)
	if err == io.EOF { //nolint:errorlint // io.CopyN returns it bare
		release := func() error { buffers.Put(buffer); return nil }
		return &Handle{Size: int64(buffer.Len()), opener: o, content: bytes.NewReader(buffer.Bytes()), release: release}, nil
	}
	defer buffers.Put(buffer)
	if err != nil {
		return nil, err
	}
	return o.spill(io.MultiReader(buffer, r))
}

func (o *Opener) spill(r io.Reader) (*Handle, error) {
	f, err := os.CreateTemp(o.Scratch, ".unpacked-")
	if err != nil {
		return nil, Refuse("the file cannot be unpacked: %v", errors.Unwrap(err))
	}
	h := &Handle{opener: o, content: f, path: f.Name(), release: func() error { return errors.Join(f.Close(), os.Remove(f.Name())) }}
	for err == nil {
		var n int64
		n, err = io.CopyN(f, r, maxInMemory)
		h.Size += n
		h.Step()
	}
	if err == io.EOF { //nolint:errorlint // io.CopyN returns it bare
		return h, nil
	}
	h.Close()
	if errors.Is(err, syscall.ENOSPC) {
		err = Refuse("there is no room on the disk to unpack the file")
	}
	return nil, err
}

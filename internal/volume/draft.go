package volume

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Draft is memory for a volume that is already the file it will be saved in, so that saving it
// copies nothing. A nil Draft holds nothing.
type Draft struct {
	Data []byte // zeroed

	file   *os.File
	mapped []byte
}

// NewDraft creates a file at path with room for a header and size bytes of samples. It fails on
// file systems that cannot promise the space, where a full disk would crash the process.
func NewDraft(path string, headerBytes, size int) (*Draft, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	d := &Draft{file: file}
	if err = unix.Fallocate(int(file.Fd()), 0, 0, int64(headerBytes+size)); err == nil {
		d.mapped, err = unix.Mmap(int(file.Fd()), 0, headerBytes+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		d.Discard()
		return nil, err
	}
	_ = unix.Madvise(d.mapped, unix.MADV_HUGEPAGE) // as in Allocate
	d.Data = d.mapped[headerBytes:]
	return d, nil
}

// Holds reports whether v's samples are the draft's, with nothing else worth keeping after them.
func (d *Draft) Holds(v *Volume) bool {
	return d != nil && len(v.Data) > 0 && &v.Data[0] == &d.Data[0] && cap(v.Data) == cap(d.Data)
}

// Finish puts the header before v's samples and gives the file its name. It does not sync.
func (d *Draft) Finish(path string, header []byte, v *Volume) error {
	if length := copy(d.mapped, header) + len(v.Data); length < len(d.mapped) {
		if err := d.file.Truncate(int64(length)); err != nil {
			return err
		}
	}
	return os.Rename(d.file.Name(), path)
}

// Write is the package's [Write], but spares the copy if the draft, with no room for a header, holds v.
// It then leaves syncing the samples to whoever keeps them: most are scratch.
func (d *Draft) Write(base string, v *Volume) error {
	if !d.Holds(v) {
		return Write(base, v)
	}
	return publish(base, v, func(path string) error {
		return errors.Join(d.file.Chmod(filePermissions), d.Finish(path, nil, v))
	})
}

// Discard releases the memory, and removes the file unless it was finished.
func (d *Draft) Discard() {
	if d != nil {
		_, _, _ = unix.Munmap(d.mapped), d.file.Close(), os.Remove(d.file.Name())
	}
}

package watch

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
)

// ID names a path without giving it away: the hashes of its folder and of its name. IDs and stamps
// are stored, so their formulas are part of the store's format.
type ID struct{ Folder, Name int64 }

// Stamp changes whenever a file is written, replaced or given other permissions.
type Stamp int64

// Unexamined is the stamp of a file or folder that could not be looked at.
const Unexamined Stamp = 1

// File is something found in a drop folder.
type File struct {
	Drop  string // the drop folder
	Path  string
	Stamp Stamp
	Size  int64
	// Obstacle says why it must not be opened: it is a link, say, or a folder that cannot be listed.
	Obstacle string
}

// Examine returns a regular file as it is now, for one that no watcher finds.
func Examine(drop, path string) (File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return File{}, Cause(err)
	}
	return File{Drop: drop, Path: path, Stamp: stampOf(info), Size: info.Size()}, nil
}

// ID returns the ID of the file's path.
func (f File) ID() ID { return idOf(f.Path) }

// Unchanged reports whether it is a regular file, and still as it was found.
func (f File) Unchanged() bool {
	info, err := os.Lstat(f.Path)
	return err == nil && info.Mode().IsRegular() && stampOf(info) == f.Stamp
}

func idOf(path string) ID { return ID{hash(filepath.Dir(path)), hash(filepath.Base(path))} }

func hash(text string) int64 { return int64(xxhash.Sum64String(text)) }

// stampOf takes in the time of the last change of any kind, as copying can preserve the time of
// the last write. It leaves out the inode, whose number may not survive remounting a share.
func stampOf(info fs.FileInfo) Stamp {
	var fields [24]byte
	binary.LittleEndian.PutUint64(fields[0:], uint64(info.Size()))
	binary.LittleEndian.PutUint64(fields[8:], uint64(info.ModTime().UnixNano()))
	binary.LittleEndian.PutUint64(fields[16:], uint64(changeTime(info).UnixNano()))
	return Stamp(xxhash.Sum64(fields[:]))
}

func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return info.ModTime()
}

func obstacleOf(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return ""
	case mode&fs.ModeSymlink != 0:
		return "it is a link, and links are not followed; copy the file itself"
	default:
		return "it is a pipe or device, not a file"
	}
}

// Cause strips an error of its path, which may name a patient.
func Cause(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// Package input is what all readers share: access to a file, on disk or inside a zip archive,
// the limits on what it may hold, and the ways in which it can fail to give a volume.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Status says why a file gives no volume.
type Status string

// The statuses. A readable file has the empty one.
const (
	Skipped Status = "skipped" // nothing to show, and nothing wrong
	Refused Status = "refused" // images that are past a limit, unsafe, or cannot be placed
	Damaged Status = "damaged" // cut short, corrupt or unreadable
)

// Problem is a file that was left out, and why. Its reason names no patient and no path.
type Problem struct {
	File
	Status Status `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
}

type verdict struct {
	status Status
	reason string
}

func (v verdict) Error() string { return v.reason }

// Skip returns the error for a sound file that holds nothing to show.
func Skip(format string, args ...any) error { return verdict{Skipped, fmt.Sprintf(format, args...)} }

// Refuse returns the error for images that will not be read.
func Refuse(format string, args ...any) error { return verdict{Refused, fmt.Sprintf(format, args...)} }

// ErrCutShort is the error for a file that ends before its content does.
var ErrCutShort = errors.New("the file is cut short")

// Blame turns a reader's error into the file's problem. All but skips and refusals are damage.
func Blame(file File, err error) Problem {
	if v, ok := errors.AsType[verdict](err); ok {
		return Problem{file, v.status, err.Error()}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = ErrCutShort
	} else if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("the file cannot be read: %w", onPath.Err)
	}
	return Problem{file, Damaged, err.Error()}
}

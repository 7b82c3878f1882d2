package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// draft is the hidden folder that an export is written in.
type draft string

func (d draft) path(name string) string { return filepath.Join(string(d), name) }

func (d draft) file(name string, write func(io.Writer) error) error {
	file, err := os.Create(d.path(name))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 256<<10)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	return errors.Join(err, file.Close())
}

// inNewFolder fills a folder in dir, and only then gives it its name, with a number if that is taken.
// Only its owner may enter it, as a SEG names the patient.
func inNewFolder(dir, name string, fill func(draft) error) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	hidden, err := os.MkdirTemp(dir, ".voxroom-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(hidden)
	if err := fill(draft(hidden)); err != nil {
		return "", err
	}
	folder := filepath.Join(dir, name)
	for n := 2; ; n++ {
		if err := os.Rename(hidden, folder); !errors.Is(err, fs.ErrExist) && !errors.Is(err, syscall.ENOTDIR) {
			return folder, err
		}
		folder = filepath.Join(dir, fmt.Sprint(name, "-", n))
	}
}

var unsafeInName = regexp.MustCompile(`[^\pL\pM\pN-]+`)

// SafeName keeps the letters, digits and hyphens of a text, for a file's name.
func SafeName(text string) string {
	return clip(strings.Trim(unsafeInName.ReplaceAllString(text, "_"), "_-"), 180)
}

// fileName starts with the structure's number, which keeps like names apart.
func fileName(number int, name string) string {
	return strings.TrimSuffix(fmt.Sprint(number, "-", SafeName(name)), "-")
}

// clip cuts a text to so many bytes, between characters.
func clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

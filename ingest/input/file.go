package input

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// Path is a file name, which on Linux is any bytes. It survives JSON, which holds only UTF-8.
type Path string

// MarshalText escapes, as in a URL, the bytes that are not UTF-8.
func (p Path) MarshalText() ([]byte, error) {
	text := make([]byte, 0, len(p))
	for rest := string(p); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if r == '%' || r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, "%%%02X", rest[0])
		} else {
			text = append(text, rest[:size]...)
		}
		rest = rest[size:]
	}
	return text, nil
}

// UnmarshalText is the inverse of MarshalText.
func (p *Path) UnmarshalText(text []byte) error {
	name, err := url.PathUnescape(string(text))
	*p = Path(name)
	return err
}

// File names a file on disk, or one inside a zip archive on disk.
type File struct {
	Path Path `json:"path"`
	// Member is the name inside the archive at Path. In nested archives, memberBreak parts the names.
	Member Path `json:"member,omitempty"`
}

const memberBreak = "\x00"

// String returns the path as people would write it, with an archive as a folder.
func (f File) String() string {
	if f.Member == "" {
		return string(f.Path)
	}
	return string(f.Path) + "/" + strings.ReplaceAll(string(f.Member), memberBreak, "/")
}

// Name returns the last element of the path.
func (f File) Name() string { return filepath.Base(f.String()) }

// Folder returns all but the last element of the path.
func (f File) Folder() string { return filepath.Dir(f.String()) }

// Sibling returns the file of the given name in the same folder.
func (f File) Sibling(name string) File {
	last := &f.Path
	if f.Member != "" {
		last = &f.Member
	}
	*last = (*last)[:strings.LastIndexAny(string(*last), "/"+memberBreak)+1] + Path(name)
	return f
}

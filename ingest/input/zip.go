package input

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
)

// IsArchive reports whether a file's first bytes are a zip archive's.
func IsArchive(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06"))
}

// Members' names serve only to find them again: nothing is ever unpacked under its own name.
type archive struct {
	names   []Path
	members map[Path]*zip.File
	budget  *budget // shared with the archives inside
}

type budget struct {
	packed            int64
	members, unpacked atomic.Int64
}

func (b *budget) spend(member *zip.File) error {
	unpacked := b.unpacked.Add(int64(min(member.UncompressedSize64, MaxArchiveBytes+1)))
	switch {
	case b.members.Add(1) > MaxMembers:
		return Refuse("the archive is past the limit of %d files", MaxMembers)
	case unpacked > MaxArchiveBytes:
		return Refuse("the archive unpacks to more than the limit of %d GiB", MaxArchiveBytes>>30)
	case unpacked > MaxUnpacked(b.packed):
		return Refuse("the archive unpacks to more than the limit of %d times its size", MaxExpansion)
	}
	return nil
}

// Members lists the files in an archive.
func (o *Opener) Members(file File) ([]File, error) {
	a, err := o.archive(file)
	if err != nil {
		return nil, err
	}
	prefix := file.Member
	if prefix != "" {
		prefix += memberBreak
	}
	files := make([]File, len(a.names))
	for i, name := range a.names {
		files[i] = File{Path: file.Path, Member: prefix + name}
	}
	return files, nil
}

// container returns the archive that holds a member, and the member's name in it.
func (f File) container() (File, Path) {
	cut := strings.LastIndex(string(f.Member), memberBreak)
	return File{Path: f.Path, Member: f.Member[:max(cut, 0)]}, f.Member[cut+1:]
}

func (o *Opener) archive(file File) (*archive, error) {
	o.mutex.Lock()
	open := o.archives[file]
	if open == nil {
		if o.archives == nil {
			o.archives = map[File]func() (*archive, error){}
		}
		open = sync.OnceValues(func() (*archive, error) { return o.openArchive(file) })
		o.archives[file] = open
	}
	o.mutex.Unlock()
	return open()
}

func (o *Opener) openArchive(file File) (*archive, error) {
	if file.Member != "" && strings.Count(string(file.Member), memberBreak)+2 > MaxArchiveDepth {
		return nil, Refuse("archives are nested past the limit of %d deep", MaxArchiveDepth)
	}
	h, err := o.Open(file)
	if err != nil {
		return nil, err
	}
	o.mutex.Lock()
	o.opened = append(o.opened, h)
	o.mutex.Unlock()

	a := &archive{members: map[Path]*zip.File{}, budget: &budget{packed: h.Size}}
	if file.Member != "" {
		container, _ := file.container()
		outer, _ := o.archive(container) // open, since the member is
		a.budget = outer.budget
	}
	reader, err := zip.NewReader(h, h.Size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, errors.New("the zip archive is cut short or corrupt")
	} else if err != nil {
		return nil, err
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for i, member := range reader.File {
		if err := a.budget.spend(member); err != nil {
			return nil, err
		}
		// Some Windows programs part folders with backslashes.
		name := Path(strings.NewReplacer(`\`, "/", memberBreak, "_").Replace(member.Name))
		if strings.HasSuffix(string(name), "/") {
			continue
		}
		for name == "" || a.members[name] != nil {
			name += Path(fmt.Sprintf("#%d", i+1))
		}
		a.names, a.members[name] = append(a.names, name), member
	}
	return a, nil
}

func (o *Opener) openMember(file File) (*Handle, error) {
	container, name := file.container()
	a, err := o.archive(container)
	if err != nil {
		return nil, err
	}
	member := a.members[name]
	if member == nil {
		return nil, &fs.PathError{Op: "open", Path: file.String(), Err: fs.ErrNotExist}
	}
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return nil, Refuse("the file is encrypted: unpack the archive with its password first")
	}
	r, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, Refuse("zip method %d is not supported: unpack the archive first", member.Method)
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	return o.Keep(r)
}

package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// blockSize is the span of one checksum. Any range of an array can be checked as it is read.
const blockSize = 256 << 10

// Draft is a folder for a worker to fill, which may become a bundle.
type Draft struct {
	Dir string

	id     string
	arrays []arrayRow
}

type arrayRow struct {
	bundle, name string
	size         int64
	checksums    []byte
}

// NewDraft makes an empty folder. Call Discard when done, whether or not it was published.
func (s *Store) NewDraft() (*Draft, error) {
	d := &Draft{id: api.NewID()}
	d.Dir = filepath.Join(s.dir, incompleteName, d.id)
	return d, os.Mkdir(d.Dir, 0o700)
}

// Discard removes what is left of a draft. What it cannot, the next Open does.
func (d *Draft) Discard() { _ = os.RemoveAll(d.Dir) }

func (s *Store) bundleDir(id string) string { return filepath.Join(s.dir, arraysName, id) }

// seal takes the checksums of a draft's files, those that sealFile has not, and puts them on disk.
func (d *Draft) seal() error {
	files, err := os.ReadDir(d.Dir)
	if err != nil {
		return err
	}
	sealed := map[string]bool{}
	for _, array := range d.arrays {
		sealed[array.name] = true
	}
	for _, file := range files {
		if !sealed[file.Name()] {
			if err := d.sealFile(file.Name(), func(io.Reader) error { return nil }); err != nil {
				return err
			}
		}
	}
	return volume.SyncFolder(d.Dir)
}

// sealFile seals one file, which read sees in the same pass.
func (d *Draft) sealFile(name string, read func(io.Reader) error) (err error) {
	// The daemon can reach more than the worker could, so it follows no link of a worker's.
	path := filepath.Join(d.Dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, errors.New("store: a worker left something other than files"))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	synced := make(chan error, 1) // the disk works while the sums are taken
	go func() { synced <- file.Sync() }()
	defer func() { err = errors.Join(err, <-synced) }()
	sums := &summer{arrayRow: arrayRow{name: name, checksums: []byte{}}, block: xxhash.New()}
	if err := read(io.TeeReader(file, sums)); err != nil {
		return err
	}
	if _, err := io.Copy(sums, file); err != nil {
		return err
	}
	if sums.size%blockSize != 0 {
		sums.endBlock()
	}
	d.arrays = append(d.arrays, sums.arrayRow)
	return nil
}

// summer takes the checksums of what is written to it.
type summer struct {
	arrayRow
	block *xxhash.Digest
}

func (s *summer) Write(p []byte) (int, error) {
	for left := p; len(left) > 0; {
		n, _ := s.block.Write(left[:min(int64(len(left)), blockSize-s.size%blockSize)]) // a hash never fails
		if left, s.size = left[n:], s.size+int64(n); s.size%blockSize == 0 {
			s.endBlock()
		}
	}
	return len(p), nil
}

func (s *summer) endBlock() {
	s.checksums = binary.LittleEndian.AppendUint64(s.checksums, s.block.Sum64())
	s.block.Reset()
}

// publish moves a sealed draft among the bundles and enters it.
func (s *Store) publish(t *transaction, d *Draft, series string) {
	if t.err != nil {
		return
	}
	t.fail(os.Rename(d.Dir, s.bundleDir(d.id)))
	t.fail(volume.SyncFolder(filepath.Join(s.dir, arraysName)))
	t.published = append(t.published, d.id)
	var bytes int64
	for _, array := range d.arrays {
		bytes += array.size
	}
	t.exec(`INSERT INTO bundles (id, series, bytes, checked) VALUES (?, ?, ?, ?)`, d.id, series, bytes, t.now)
	for _, array := range d.arrays {
		t.exec(`INSERT INTO arrays (bundle, name, size, checksums) VALUES (?, ?, ?, ?)`, d.id, array.name, array.size, array.checksums)
	}
}

// discard forgets the bundles that a condition selects, and has their files removed.
func (t *transaction) discard(where string, args ...any) {
	t.discarded = append(t.discarded, column[string](t, `DELETE FROM bundles WHERE `+where+` RETURNING id`, args...)...)
}

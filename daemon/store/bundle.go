package store

import (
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

// seal takes the checksums of a draft's files and puts them on disk.
func (d *Draft) seal() error {
	files, err := os.ReadDir(d.Dir)
	if err != nil {
		return err
	}
	block := make([]byte, blockSize)
	for _, file := range files {
		// The daemon can reach more than the worker could, so it follows no link of a worker's.
		if !file.Type().IsRegular() {
			return errors.New("store: a worker left something other than files")
		}
		row, err := sealFile(filepath.Join(d.Dir, file.Name()), block)
		if err != nil {
			return err
		}
		d.arrays = append(d.arrays, row)
	}
	return volume.SyncFolder(d.Dir)
}

func sealFile(path string, block []byte) (arrayRow, error) {
	row := arrayRow{name: filepath.Base(path), checksums: []byte{}}
	file, err := os.Open(path)
	if err != nil {
		return row, err
	}
	defer file.Close()
	for {
		n, err := io.ReadFull(file, block)
		if errors.Is(err, io.EOF) {
			return row, file.Sync()
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return row, err
		}
		row.size += int64(n)
		row.checksums = binary.LittleEndian.AppendUint64(row.checksums, xxhash.Sum64(block[:n]))
	}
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

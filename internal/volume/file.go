package volume

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// A volume on disk is two files beside each other: the bare samples and the header as JSON.
const (
	SamplesSuffix = ".raw"
	HeaderSuffix  = ".json"
)

// Write publishes v as base+".raw" and base+".json". Each is whole and synced, and the header
// comes last, so a header that survives a crash has its samples.
func Write(base string, v *Volume) error {
	return publish(base, v, func(path string) error {
		return renameio.WriteFile(path, v.Data, filePermissions, renameio.WithTempDir(filepath.Dir(base)))
	})
}

const filePermissions = 0o640

func publish(base string, v *Volume, writeSamples func(path string) error) error {
	if err := v.Validate(); err != nil {
		return err
	}
	if len(v.Data) != v.Bytes() {
		return fmt.Errorf("volume: %d bytes of samples where the header says %d", len(v.Data), v.Bytes())
	}
	header, err := json.Marshal(v.Header)
	if err != nil {
		return fmt.Errorf("volume: %w", err)
	}
	if err := writeSamples(base + SamplesSuffix); err != nil {
		return err
	}
	dir := filepath.Dir(base)
	if err := renameio.WriteFile(base+HeaderSuffix, header, filePermissions, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return SyncFolder(dir)
}

// SyncFolder makes the names in a folder survive a power cut.
func SyncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// ReadHeader reads the header that [Write] left at base.
func ReadHeader(base string) (Header, error) {
	var h Header
	data, err := os.ReadFile(base + HeaderSuffix)
	if err != nil {
		return h, err
	}
	if err := json.Unmarshal(data, &h); err != nil {
		return h, fmt.Errorf("volume: header: %w", err)
	}
	return h, h.Validate()
}

// Open maps the volume that [Write] left at base. Its Data is read-only, and gone after release.
func Open(base string) (v *Volume, release func() error, err error) {
	h, err := ReadHeader(base)
	if err != nil {
		return nil, nil, err
	}
	f, err := os.Open(base + SamplesSuffix)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	if info.Size() != int64(h.Bytes()) {
		return nil, nil, fmt.Errorf("volume: %d bytes of samples where the header says %d", info.Size(), h.Bytes())
	}
	data, err := unix.Mmap(int(f.Fd()), 0, h.Bytes(), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, fmt.Errorf("volume: mapping samples: %w", err)
	}
	return &Volume{Header: h, Data: data}, func() error { return unix.Munmap(data) }, nil
}

// Package outbox is the folder in which segmentations wait for the PACS. The daemon, which has no
// network, fills it. The courier, which has no access to the store, empties it.
//
// A parcel is SERIES-ID.json, its record, and while it waits also SERIES-ID.dcm. The record is
// written first, and says "sent" before the SEG goes, so a crash can repeat a delivery but not lose one.
package outbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

const recordSuffix, segSuffix = ".json", ".dcm"

// Folder is an outbox.
type Folder string

func (f Folder) path(p api.Parcel, suffix string) string {
	return filepath.Join(string(f), p.Series+"-"+p.ID+suffix)
}

// publish writes a file whole and synced. The folder's own mode keeps out all but its two users.
func (f Folder) publish(path string, write func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(string(f)), renameio.WithStaticPermissions(0o644))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // the courier sweeps up what is left
	w := bufio.NewWriter(file)
	if err := errors.Join(write(w), w.Flush()); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return volume.SyncFolder(string(f))
}

// Record writes what is known of a parcel.
func (f Folder) Record(p api.Parcel) error {
	return f.publish(f.path(p, recordSuffix), func(w io.Writer) error { return json.NewEncoder(w).Encode(p) })
}

// Put adds a parcel, and returns once it is on disk.
func (f Folder) Put(p api.Parcel, writeSEG func(io.Writer) error) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	if err := f.Record(p); err != nil {
		return err
	}
	return f.publish(f.path(p, segSuffix), writeSEG)
}

// names lists the folder, which is empty if it is not there.
func (f Folder) names() (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, unlessMissing(err)
}

// Parcels returns those of a series, or of all for "", oldest first.
func (f Folder) Parcels(series string) ([]api.Parcel, error) { return f.read(series, recordSuffix) }

// Waiting returns the parcels that have yet to arrive, oldest first.
func (f Folder) Waiting() ([]api.Parcel, error) {
	parcels, err := f.read("", segSuffix)
	return slices.DeleteFunc(parcels, func(p api.Parcel) bool { return !p.Waiting() }), err
}

// read returns the parcels that have a file with the suffix. One that cannot be read hides no other.
func (f Folder) read(series, suffix string) (parcels []api.Parcel, err error) {
	names, err := f.names()
	parcels = []api.Parcel{}
	for _, name := range names {
		base, found := strings.CutSuffix(name, suffix)
		if !found || series != "" && !strings.HasPrefix(base, series+"-") {
			continue
		}
		p, readErr := f.readRecord(base)
		if _, hasSEG := slices.BinarySearch(names, base+segSuffix); readErr == nil && (hasSEG || !p.Waiting()) {
			parcels = append(parcels, p)
		}
		err = errors.Join(err, unlessMissing(readErr))
	}
	slices.SortFunc(parcels, func(a, b api.Parcel) int { return a.Queued.Compare(b.Queued) })
	return parcels, err
}

func (f Folder) readRecord(base string) (p api.Parcel, err error) {
	data, err := os.ReadFile(filepath.Join(string(f), base+recordSuffix))
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	return p, err
}

// Withdraw takes a parcel out. Its record stays unseen until it is swept, and so can still say
// "sent" if an attempt under way succeeds.
func (f Folder) Withdraw(p api.Parcel) error {
	return errors.Join(unlessMissing(os.Remove(f.path(p, segSuffix))), volume.SyncFolder(string(f)))
}

// Erase removes every file of a series' parcels, even half-written ones.
func (f Folder) Erase(series string) error {
	names, err := f.names()
	for _, name := range names {
		if strings.HasPrefix(strings.TrimPrefix(name, "."), series+"-") {
			err = errors.Join(err, unlessMissing(os.Remove(filepath.Join(string(f), name))), volume.SyncFolder(string(f)))
		}
	}
	return err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

package outbox

import (
	"io"
	"os"

	"voxroom/internal/api"
)

// CopyWaiting copies the parcels that have yet to arrive into a backup's folder.
func (f Folder) CopyWaiting(backup Folder) error {
	waiting, _ := f.Waiting() // the status tells of one that cannot be read, which must not stop a backup
	for _, p := range waiting {
		if err := f.copyTo(backup, p); err != nil {
			return err
		}
	}
	return nil
}

// Restore moves a backup's parcels in, but those of which this outbox knows more. They are held,
// since what became of them after the backup is lost.
func (f Folder) Restore(backup Folder) error {
	waiting, err := backup.Waiting()
	if err != nil {
		return err
	}
	for _, p := range waiting {
		// A held one without its SEG may be from a restoration that was cut short.
		if known, err := f.readRecord(p.Series + "-" + p.ID); err == nil && !known.Held {
			continue
		}
		p.Held, p.Attempts, p.Error = true, 0, ""
		if err := backup.copyTo(f, p); err != nil {
			return err
		}
	}
	return os.RemoveAll(string(backup))
}

func (f Folder) copyTo(other Folder, p api.Parcel) error {
	seg, err := os.Open(f.path(p, segSuffix))
	if err != nil {
		return unlessMissing(err) // it has just gone
	}
	defer seg.Close()
	return other.Put(p, func(w io.Writer) error {
		_, err := io.Copy(w, seg)
		return err
	})
}

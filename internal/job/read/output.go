package read

import (
	"fmt"
	"path/filepath"
	"runtime"

	"voxroom/ingest/nifti"
	"voxroom/internal/volume"
)

// minDraftBytes is the size from which a volume is assembled straight into its file.
const minDraftBytes = 1 << 20

// output is where a worker's volumes go.
type output struct {
	dir     string
	nifti   bool
	volumes []Stored
	draft   *volume.Draft
}

func (o *output) allocate(size int) []byte {
	o.discard()
	if size < minDraftBytes {
		return make([]byte, size)
	}
	headerBytes := 0
	if o.nifti {
		headerBytes = nifti.HeaderBytes
	}
	var err error
	if o.draft, err = volume.NewDraft(filepath.Join(o.dir, ".draft"), headerBytes, size); err != nil {
		// If the cause is a full disk, writing the volume will say so.
		runtime.GC() // or this volume would be allocated beside the last
		return volume.Allocate(size)
	}
	return o.draft.Data
}

func (o *output) discard() {
	o.draft.Discard()
	o.draft = nil
}

func (o *output) write(v *volume.Volume) error {
	name := fmt.Sprintf("volume-%d", len(o.volumes))
	stored := Stored{Base: name, Header: v.Header}
	if o.nifti {
		stored.Header.Sources = nil // the file has no place for them
	}
	o.volumes = append(o.volumes, stored)
	switch base := filepath.Join(o.dir, name); {
	case !o.nifti:
		return o.draft.Write(base, v)
	case v.Flat:
		return nil
	default:
		return nifti.WriteFrom(o.draft, base+NIfTISuffix, v)
	}
}

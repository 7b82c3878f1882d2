package nifti

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Write saves v as a .nii or .nii.gz file, which appears whole or not at all. An irregular volume
// is resampled to [volume.Header.Grid]. Samples keep their type, unless slices differ in their
// rescale: NIfTI has one for all, so real-world values are then written as floats.
func Write(path string, v *volume.Volume) error { return WriteFrom(nil, path, v) }

// HeaderBytes is the room that a draft must leave before the samples, for [WriteFrom].
const HeaderBytes = size1 + 4

// WriteFrom is [Write], but spares the copy if the draft already holds what the file must.
func WriteFrom(draft *volume.Draft, path string, v *volume.Volume) error {
	if err := v.Validate(); err != nil {
		return err
	}
	even := v.Even()
	h, err := newHeader(even.Grid, even.Type, 1)
	if err != nil {
		return err
	}
	if v.Channels == 3 {
		h.Datatype, h.Bitpix = codeRGB, 24
	}
	h.Slope, h.Inter = float32(even.Rescale.Slope), float32(even.Rescale.Intercept)
	if len(v.Windows) > 0 {
		w := v.Windows[0]
		h.Low, h.High = float32(w.Center-w.Width/2), float32(w.Center+w.Width/2)
	}
	if even.Verbatim && draft.Holds(v) && !strings.HasSuffix(path, ".gz") {
		return draft.Finish(path, h.bytes(), v)
	}
	return publish(path, h, even.WriteSamples)
}

// WriteChannels saves a 4D float32 file. Values holds one whole volume on the grid after another.
func WriteChannels(path string, grid volume.Grid, values []float32) error {
	if len(values) == 0 || len(values)%grid.Voxels() != 0 {
		return fmt.Errorf("nifti: %d values do not fill volumes of %d voxels", len(values), grid.Voxels())
	}
	h, err := newHeader(grid, volume.Float32, len(values)/grid.Voxels())
	if err != nil {
		return err
	}
	h.Dim[0] = 4
	return publish(path, h, func(w io.Writer) error {
		_, err := w.Write(volume.AsBytes(values))
		return err
	})
}

// WriteSlices saves a volume that is never whole in memory. fill is given each slice in turn, as zeros.
func WriteSlices(path string, grid volume.Grid, sampleType volume.SampleType, fill func(samples []byte, k int)) error {
	h, err := newHeader(grid, sampleType, 1)
	if err != nil {
		return err
	}
	return publish(path, h, func(w io.Writer) (err error) {
		samples := make([]byte, grid.Dims[0]*grid.Dims[1]*sampleType.Size())
		for k := 0; k < grid.Dims[2] && err == nil; k++ {
			clear(samples)
			fill(samples, k)
			_, err = w.Write(samples)
		}
		return err
	})
}

func newHeader(grid volume.Grid, sampleType volume.SampleType, count int) (*header1, error) {
	dim := []int{3, grid.Dims[0], grid.Dims[1], grid.Dims[2], count, 1, 1, 1}
	if side := slices.Max(dim); side > input.MaxSide {
		return nil, input.Refuse("a side of %d voxels does not fit in a NIfTI-1 file", side)
	}
	h := &header1{Size: size1, Offset: HeaderBytes, Slope: 1, Bitpix: int16(8 * sampleType.Size()), Magic: [4]byte{'n', '+', '1'}}
	for i, size := range dim {
		h.Dim[i] = int16(size)
	}
	for code, t := range sampleTypes {
		if t == sampleType {
			h.Datatype = code
		}
	}
	h.place(grid)
	return h, nil
}

// publish writes under a temporary name and renames. It does not sync: the source of an exported
// file still exists, and waiting for the disk would take longer than all the rest.
func publish(path string, h *header1, samples func(io.Writer) error) error {
	partial := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d.partial", filepath.Base(path), os.Getpid()))
	f, err := os.Create(partial)
	if err != nil {
		return err
	}
	defer os.Remove(partial) // fails, harmlessly, after the rename
	if strings.HasSuffix(path, ".gz") {
		packer := gzip.NewWriter(f)
		err = errors.Join(encode(packer, h, samples), packer.Close())
	} else {
		err = encode(f, h, samples)
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func encode(file io.Writer, h *header1, samples func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 64<<10)
	if _, err := w.Write(h.bytes()); err != nil {
		return err
	}
	if err := samples(w); err != nil {
		return err
	}
	return w.Flush()
}

func (h *header1) bytes() []byte {
	data := make([]byte, HeaderBytes)
	_, _ = binary.Encode(data, binary.LittleEndian, h) // it fits, and the rest says that no extensions follow
	return data
}

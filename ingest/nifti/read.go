package nifti

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Unpack returns a file's content, through gzip if it is packed.
func Unpack(file io.Reader) (io.Reader, error) {
	r := bufio.NewReaderSize(file, 64<<10)
	if start, _ := r.Peek(3); string(start) == "\x1f\x8b\x08" { // a read error comes back on the next read
		return gzip.NewReader(r)
	}
	return r, nil
}

// ReadFile reads a .nii or .nii.gz file that holds one volume, in the file's own sample type.
func ReadFile(path string) (*volume.Volume, error) {
	volumes, err := ReadAll(path)
	if err != nil {
		return nil, err
	}
	if len(volumes) != 1 {
		return nil, fmt.Errorf("%s holds %d volumes, not one", path, len(volumes))
	}
	return volumes[0], nil
}

// ReadAll reads every volume of a .nii or .nii.gz file.
func ReadAll(path string) (volumes []*volume.Volume, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := Unpack(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	h, err := ReadHeader(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if h.Paired {
		return nil, fmt.Errorf("%s is a header without samples", path)
	}
	err = h.ReadVolumes(r, volume.Allocate, func(v *volume.Volume) error {
		volumes = append(volumes, v)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return volumes, nil
}

// Fits reports whether a file of the given size, which [Unpack] made r of, can hold all the samples.
func (h *Header) Fits(r io.Reader, size int64) bool {
	if _, packed := r.(*gzip.Reader); packed {
		size *= 1032 // deflate's own limit
	}
	return h.fields.Offset+int64(h.each.Voxels()*h.voxelBytes*h.count) <= size
}

// ReadVolumes emits each volume in turn. The stream is the rest of the header's own or, for a
// pair, the whole .img file. After an error, no volume already emitted can be trusted.
func (h *Header) ReadVolumes(r io.Reader, allocate func(size int) []byte, emit func(*volume.Volume) error) error {
	gap := h.fields.Offset
	if !h.Paired {
		gap -= int64(h.fields.Size)
	}
	if _, err := io.CopyN(io.Discard, r, gap); err != nil {
		return err
	}
	for i := range h.count {
		v := &volume.Volume{Header: h.each, Data: allocate(h.each.Voxels() * h.voxelBytes)}
		v.Label = h.label(i)
		if _, err := io.ReadFull(r, v.Data); err != nil {
			return err
		}
		if err := h.normalise(v); err != nil {
			return err
		}
		if i == h.count-1 {
			if err := verifyChecksum(r); err != nil {
				return err
			}
		}
		if err := emit(v); err != nil {
			return err
		}
	}
	return nil
}

// verifyChecksum reads on, because gzip checks its sum only at the end of a member.
func verifyChecksum(r io.Reader) error {
	const maxTrailing = 64 << 20
	_, err := io.CopyN(io.Discard, r, maxTrailing)
	if errors.Is(err, io.EOF) || errors.Is(err, gzip.ErrHeader) { // the latter: padding after the last member
		return nil
	}
	return err
}

func (h *Header) label(i int) string {
	switch f := &h.fields; {
	case h.count == 1:
		return ""
	case f.Dim[4] == int64(h.count):
		return fmt.Sprintf("t=%d", i+1)
	case f.Dim[4] == 1:
		return fmt.Sprintf("channel %d", i+1)
	default:
		return fmt.Sprintf("t=%d, channel %d", i%int(f.Dim[4])+1, i/int(f.Dim[4])+1)
	}
}

// normalise turns samples as stored into samples of the volume's type, in place.
func (h *Header) normalise(v *volume.Volume) error {
	if h.bigEndian {
		volume.SwapBytes(v.Data, v.Type.Size())
	}
	switch code := h.fields.Datatype; code {
	case codeRGBA:
		for i := range v.Voxels() {
			copy(v.Data[3*i:3*i+3], v.Data[4*i:])
		}
		v.Data = v.Data[:v.Bytes()]
	case codeInt64, codeUint64:
		return input.FloatsFromInt64(v.Data, code == codeInt64)
	}
	return nil
}

package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"voxroom/internal/volume"
)

// content is what a revision holds, in hashes. They are stored, so their formulas are part of the
// store's format.
type content struct {
	images  []image
	digests []int64 // of each volume
}

// image stands for one slice.
type image struct {
	// which tells the slice from the others of its series. It is 0 unless it came from DICOM.
	which uint64
	// samples is 0 for a slice that is all one value, as any two scans may share those.
	samples uint64
}

func (im image) content() uint64 { return im.samples }

type volumeRow struct {
	name   string
	header volume.Header
}

// describe reads a draft's volumes, and seals their samples as it goes.
func (d *Draft) describe(bases []string) (c content, rows []volumeRow, err error) {
	for _, base := range bases {
		header, err := volume.ReadHeader(base)
		if err != nil {
			return c, nil, err
		}
		if err := d.sealFile(filepath.Base(base)+volume.SamplesSuffix, func(samples io.Reader) error { return c.add(samples, &header) }); err != nil {
			return c, nil, err
		}
		rows = append(rows, volumeRow{filepath.Base(base), volume.Header{Dims: header.Dims, Flat: header.Flat, Geometry: header.Geometry}})
	}
	return c, rows, nil
}

func (c *content) add(samples io.Reader, h *volume.Header) error {
	g := h.Geometry
	digest := xxhash.New()
	// Not the header's own JSON, which may gain fields.
	if err := json.NewEncoder(digest).Encode([]any{h.Dims, h.Type, h.Channels, g.Column, g.Row, g.Origins}); err != nil {
		return err
	}
	slice, step := make([]byte, h.SliceBytes()), h.Channels*h.Type.Size()
	for k := range h.Dims[2] {
		if _, err := io.ReadFull(samples, slice); err != nil {
			return err
		}
		im := image{samples: xxhash.Sum64(slice)}
		rescale := h.SliceRescale(k)
		fmt.Fprintln(digest, im.samples, rescale.Slope, rescale.Intercept)
		if slices.Equal(slice[step:], slice[:len(slice)-step]) {
			im.samples = 0
		}
		switch {
		case h.Sources == nil:
		case h.Sources[k].InstanceUID == "":
			im.which = xxhash.Sum64(fmt.Appendf(nil, "%.2f", [3]float64(g.Origins[k])))
		default:
			im.which = xxhash.Sum64(fmt.Appendf(nil, "%s %d", h.Sources[k].InstanceUID, h.Sources[k].Frame))
		}
		c.images = append(c.images, im)
	}
	c.digests = append(c.digests, int64(digest.Sum64()))
	return nil
}

// relation is how what a series' files now hold stands to its current revision.
type relation int

const (
	same    relation = iota
	part             // some of its images, and nothing else
	revised          // all of its images, with more or corrected ones
	other            // it lacks some and has others, so neither can replace the other
)

func (c content) relationTo(old content) relation {
	if slices.Equal(c.digests, old.digests) {
		return same
	}
	if c.images[0].which == 0 {
		// A file of the same name may well be the next patient's. It is the same scan only if it
		// has most of the slices that showed anything.
		before, now := setOf(old.images, image.content), setOf(c.images, image.content)
		delete(before, 0)
		kept := 0
		for samples := range before {
			if now[samples] {
				kept++
			}
		}
		if 2*kept > len(before) {
			return revised
		}
		return other
	}
	now := setOf(c.images, func(im image) uint64 { return im.which })
	if !slices.ContainsFunc(old.images, func(im image) bool { return !now[im.which] }) {
		return revised
	}
	before := setOf(old.images, func(im image) image { return im })
	if !slices.ContainsFunc(c.images, func(im image) bool { return !before[im] }) {
		return part
	}
	return other
}

func setOf[K comparable](images []image, key func(image) K) map[K]bool {
	set := make(map[K]bool, len(images))
	for _, im := range images {
		set[key(im)] = true
	}
	return set
}

func encodeImages(images []image) (data []byte) {
	for _, im := range images {
		data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, im.which), im.samples)
	}
	return data
}

func decodeImages(data []byte) (images []image) {
	for pair := range slices.Chunk(data, 16) {
		images = append(images, image{binary.LittleEndian.Uint64(pair), binary.LittleEndian.Uint64(pair[8:])})
	}
	return images
}

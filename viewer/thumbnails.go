package viewer

import (
	"context"
	"image"
	"maps"

	"voxroom/internal/api"
	"voxroom/viewer/slice"
)

const (
	thumbnailSide    = 96
	maxThumbnails    = 512 // kept in memory; many screens' worth
	thumbnailLoaders = 2
)

type thumbnailKey struct {
	ref api.VolumeRef
	patient
}

// thumbnails holds the worklist's pictures. One that is nil is on its way, or could not be made.
type thumbnails struct {
	pictures map[thumbnailKey]*image.RGBA
	loading  int
}

func (t *thumbnails) idle() bool { return t.loading == 0 }

// retry forgets the failures, which a daemon that was away may have caused.
func (t *thumbnails) retry() {
	maps.DeleteFunc(t.pictures, func(_ thumbnailKey, picture *image.RGBA) bool { return picture == nil })
}

// Thumbnail returns a series' middle slice, or nil and then fetches it. Only rows that are asked
// for again once a loader is free are fetched, so scrolling past thousands costs nothing.
func (s *Session) Thumbnail(row api.Series) *image.RGBA {
	t, key := &s.thumbnails, thumbnailKey{api.VolumeRef{Series: row.ID, Revision: row.Revision, Index: row.Representative}, patientOf(row)}
	if picture, asked := t.pictures[key]; asked || !row.Viewable || s.Offline != nil || t.loading == thumbnailLoaders {
		return picture
	}
	if t.pictures == nil || len(t.pictures) >= maxThumbnails {
		t.pictures = map[thumbnailKey]*image.RGBA{}
	}
	t.pictures[key] = nil
	t.loading++
	s.active.Go(func() {
		picture, _ := thumbnail(s.ctx, s.daemon, key.ref, len(row.Dims) == 3 && row.Dims[2] == 1) // opening the series shows the reason
		s.post(s.ctx, func() {
			t.pictures[key] = picture
			t.loading--
		})
	})
	return nil
}

func thumbnail(ctx context.Context, daemon Daemon, ref api.VolumeRef, oneSlice bool) (*image.RGBA, error) {
	one, err := daemon.Preview(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := one.Validate(); err != nil || len(one.Data) != one.Bytes() {
		return nil, err
	}
	right, down := acquiredScreen(&one.Header, one.Flat || oneSlice)
	scan := slice.NewScan(one)
	scan.MarkLoaded(0, 1)
	picture, _ := new(slice.Painter).Paint(slice.Request{Scan: scan, Ramp: scan.Ramp(scan.OpeningWindow(), false), Plane: slice.Plane{
		Centre: scan.Centre(), Right: right, Down: down, Width: thumbnailSide, Height: thumbnailSide,
		Pixel: max(scan.Extent(right), scan.Extent(down)) / thumbnailSide,
	}})
	return picture, nil
}

package viewer

import (
	"context"
	"fmt"
	"runtime"
	"syscall"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
)

// In bytes.
const (
	chunkBytes  = 4 << 20  // about what is read at once: little enough that the first picture is prompt
	largeVolume = 32 << 20 // worth a collection
)

// loadVolume streams one volume of the revision, always next the slices nearest to the one being
// read. What is shown stays until the first of them are there.
func (r *Reading) loadVolume(index int) {
	r.stopVoxels()
	s, ref, entered := r.session, r.volumeRef(index), r.Series.Spacing
	ctx, stop := context.WithCancel(s.ctx)
	r.stopVoxels, r.wantedIndex, r.Trouble = stop, index, nil
	if r.placed == nil {
		r.wantedSlice.Store(-1)
	}
	s.active.Go(func() {
		var header volume.Header
		if !s.persist(ctx, &r.Trouble, func() (err error) {
			header, err = s.daemon.Header(ctx, ref)
			return err
		}) {
			return
		}
		if err := fits(&header); err != nil {
			s.post(ctx, func() { r.Trouble = err })
			return
		}
		if header.Bytes() > largeVolume && !s.collect(ctx) {
			return
		}
		v, spacing := withSpacing(&volume.Volume{Header: header, Data: volume.Allocate(header.Bytes())}, entered)
		s.post(ctx, func() { r.spacing = spacing })
		if r.stream(ctx, ref, v) && !isFlat(&header) && r == r.leader {
			whole := slice.NewScan(v)
			whole.MarkLoaded(0, v.Dims[2])
			grey := solid.NewGrey(whole, s.options.Limits)
			s.post(ctx, func() { r.grey = grey })
		}
	})
}

// collect frees the volumes that are no longer shown, so that the next can take their memory. The
// window has let go of them by its next update. It reports false if it is called off.
func (s *Session) collect(ctx context.Context) bool {
	updated := make(chan struct{})
	s.post(ctx, func() { close(updated) })
	select {
	case <-ctx.Done():
		return false
	case <-updated:
		runtime.GC()
		return true
	}
}

func (r *Reading) volumeRef(index int) api.VolumeRef {
	return api.VolumeRef{Series: r.Series.ID, Revision: r.Series.Revision, Index: index}
}

// fits refuses a volume whose allocation would end the program.
func fits(h *volume.Header) error {
	var system syscall.Sysinfo_t
	if err := syscall.Sysinfo(&system); err != nil {
		return err
	}
	if memory := system.Totalram * uint64(system.Unit); uint64(h.Bytes()) > memory/4*3 {
		return fmt.Errorf("the volume takes %d MB, too much for this computer's %d MB of memory", h.Bytes()>>20, memory>>20)
	}
	return h.Validate()
}

func (r *Reading) stream(ctx context.Context, ref api.VolumeRef, v *volume.Volume) bool {
	s, scan := r.session, slice.NewScan(v)
	perChunk := max(1, chunkBytes/v.SliceBytes())
	done := make([]bool, (v.Dims[2]+perChunk-1)/perChunk)
	for range done {
		wanted := int(r.wantedSlice.Load())
		if wanted < 0 {
			wanted = openingSlice(&v.Header)
		}
		chunk := nearestUndone(done, min(wanted/perChunk, len(done)-1))
		first, end := chunk*perChunk, min((chunk+1)*perChunk, v.Dims[2])
		if !s.persist(ctx, &r.Trouble, func() error {
			return s.daemon.ReadVoxels(ctx, ref, int64(first*v.SliceBytes()), v.Data[first*v.SliceBytes():end*v.SliceBytes()])
		}) {
			return false
		}
		done[chunk] = true
		s.post(ctx, func() {
			scan.MarkLoaded(first, end)
			if r.Scan != scan || scan.Missing() == 0 {
				r.hounsfield = scan.InHounsfield()
			}
			if r.Scan != scan {
				r.Scan, r.grey, r.SliceMasks, r.SolidMasks = scan, nil, nil, nil
				if ref.Index != r.Index {
					r.switchAnalysis(ref.Index)
				}
				r.place()
			} else if scan.Missing() == 0 && !r.touched {
				r.chooseWindow()
			}
		})
	}
	return true
}

func nearestUndone(done []bool, wanted int) int {
	for distance := 0; ; distance++ {
		for _, n := range [2]int{wanted + distance, wanted - distance} {
			if n >= 0 && n < len(done) && !done[n] {
				return n
			}
		}
	}
}

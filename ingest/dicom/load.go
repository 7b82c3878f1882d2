package dicom

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"voxroom/ingest/input"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// load reads a stack's pixels and releases its frames. A frame that fails leaves a hole; if all
// do, there is no volume.
func (s *Series) load(st stack) *volume.Volume {
	first := st.frames[0]
	v := &volume.Volume{Header: volume.Header{
		Dims: [3]int{first.tile.Dx(), first.tile.Dy(), len(st.frames)}, Type: first.pixels.sampleType, Channels: first.pixels.channels,
	}}
	if slices.ContainsFunc(st.frames, func(f *frame) bool { return f.pixels.sampleType != v.Type }) {
		v.Type = volume.Float64 // holds any; narrowed afterwards
		if !slices.ContainsFunc(st.frames, func(f *frame) bool { return f.pixels.sampleType.Size() > 2 }) {
			v.Type = volume.Int32
		}
	}
	if err := input.CheckSize(v.Dims, v.Channels*v.Type.Size(), 1); err != nil {
		s.blame(err, st.frames...)
		st.release()
		return nil
	}
	v.Data = first.pixels.opener.Allocate(v.Bytes())

	// The tiles of a mosaic come from one decoding.
	type stored struct {
		in    *Instance
		index int
	}
	slot := make(map[*frame]int, len(st.frames))
	for k, f := range st.frames {
		slot[f] = k
	}
	reads := partition(st.frames, func(f *frame) stored { return stored{f.Instance, f.index} })
	errs, threads := make([]error, len(st.frames)), max(1, runtime.GOMAXPROCS(0)/len(reads))
	parallel.Each(len(reads), func(i int) {
		err := readTiles(v, reads[i], slot, threads)
		for _, f := range reads[i] {
			errs[slot[f]] = err
			f.pixels.release()
		}
	})

	all := st.frames
	st.frames = nil
	var lost []int // after these slices
	for k, f := range all {
		if errs[k] != nil {
			s.blame(errs[k], f)
			lost = append(lost, len(st.frames)-1)
			continue
		}
		if len(lost) > 0 {
			copy(v.Slice(len(st.frames)), v.Slice(k))
		}
		st.frames = append(st.frames, f)
	}
	if v.Dims[2] = len(st.frames); v.Dims[2] == 0 {
		return nil
	}
	v.Data = v.Data[:v.Bytes()]
	st.flat = st.flat || len(st.frames) == 1
	st.describe(&v.Header)
	st.place(&v.Header, lost)
	if err := v.Validate(); err != nil {
		s.blame(input.Refuse("the slices cannot be placed: %v", err), st.frames...)
		return nil
	}
	return v
}

// readTiles reads one stored frame into the slices that its tiles are.
func readTiles(v *volume.Volume, tiles []*frame, slot map[*frame]int, threads int) error {
	p := tiles[0].pixels
	if p.sampleType == v.Type && p.frameBytes() == v.SliceBytes() {
		return p.read(v.Slice(slot[tiles[0]]), tiles[0].index, threads)
	}
	whole, giveBack := borrow(p.frameBytes())
	defer giveBack()
	if err := p.read(whole, tiles[0].index, threads); err != nil {
		return err
	}
	values, same := make([]float64, v.Dims[0]*v.Channels), volume.Rescale{Slope: 1}
	for _, f := range tiles {
		for j := range v.Dims[1] {
			from := whole[((f.tile.Min.Y+j)*p.shape.Columns+f.tile.Min.X)*p.pixelBytes():]
			to := v.Slice(slot[f])[j*len(values)*v.Type.Size():]
			if p.sampleType == v.Type {
				copy(to, from[:v.Dims[0]*p.pixelBytes()])
			} else {
				volume.Decode(values, from, p.sampleType, same)
				volume.Encode(to, values, v.Type, same)
			}
		}
	}
	return nil
}

// describe fills in what the frames say of their values and origin.
func (s stack) describe(h *volume.Header) {
	middle := s.frames[len(s.frames)/2]
	h.Label, h.Flat, h.Modality, h.Unit = s.label, s.flat, middle.Identity.Modality, middle.unit
	h.Thickness, h.Inverted, h.Windows, h.Padding = middle.thickness, middle.inverted(), middle.windows, middle.padding
	scaled := false
	for _, f := range s.frames {
		source := volume.SourceImage{ClassUID: f.classUID, InstanceUID: f.uid}
		if f.pixels.count > 1 {
			source.Frame = f.index + 1
		}
		h.Sources, h.Rescale = append(h.Sources, source), append(h.Rescale, f.rescale)
		h.Lossy = h.Lossy || f.pixels.lossy.Load()
		scaled = scaled || f.rescale != volume.Rescale{Slope: 1}
		if h.Padding != nil && (f.padding == nil || *f.padding != *h.Padding) {
			h.Padding = nil // it would mark real values in the other slices
		}
	}
	if !scaled {
		h.Rescale = nil
	}
}

// place fills in the geometry and its warnings. Slices were lost after those listed.
func (s stack) place(h *volume.Header, lost []int) {
	first := s.frames[0]
	warn := func(format string, args ...any) { h.Warnings = append(h.Warnings, fmt.Sprintf(format, args...)) }
	if !first.placed {
		gap := first.gap
		if s.flat {
			gap = first.spacing[0]
		}
		h.Geometry = volume.SpacedGrid(h.Dims, volume.Vec{first.spacing[0], first.spacing[1], gap}).Geometry()
		if h.Geometry.Scaled && first.atDetector {
			warn("lengths are those at the detector, where the patient is magnified")
		}
		if tomographic := slices.Contains([]string{"CT", "MR", "PT"}, h.Modality); !s.flat || tomographic {
			warn("the file gives no position, orientation or spacing: left and right are unknown")
		}
		if len(lost) > 0 && !s.flat {
			h.Geometry.Scaled = false
			warn("%d slices are missing, and the rest were closed up", len(lost))
		}
		return
	}
	g := &h.Geometry
	*g = volume.Geometry{Column: first.across.Scale(first.spacing[0]), Row: first.down.Scale(first.spacing[1]), Known: volume.Known{Oriented: true, Scaled: true}}
	for k, f := range s.frames {
		if g.Origins = append(g.Origins, f.origin); s.flat {
			g.Origins[k] = first.origin.Add(first.normal().Scale(float64(k) * first.spacing[0]))
		}
	}
	if s.missing > 0 {
		warn("%d slices that other volumes of the series have are missing", s.missing)
	}
	if s.flat {
		return
	}
	gaps := g.Gaps()
	holes := s.findHoles(gaps, lost)
	var even []float64
	for k, gap := range gaps {
		if holes[k] {
			g.Holes = append(g.Holes, k)
		} else {
			even = append(even, gap)
		}
	}
	if len(g.Holes) > 0 {
		warn("slices are missing in %d place(s), leaving gaps of up to %.4g mm", len(g.Holes), slices.Max(gaps))
	}
	shifted := sidesteps(s.frames)
	if shifted > 0 {
		warn("slices are shifted sideways against each other in %d place(s)", shifted)
	}
	if !g.Regular() && len(even) > 0 && (len(g.Holes)+shifted == 0 || slices.Max(even) > 1.1*slices.Min(even)) {
		warn("slice gaps are uneven, from %.4g to %.4g mm", slices.Min(even), slices.Max(even))
	}
}

// findHoles marks the gaps that are half as wide again as is usual between slices of their
// thickness. Three like gaps in a row are a stretch scanned more coarsely, unless they leave
// tissue uncovered and each is a whole number of the usual.
func (s stack) findHoles(gaps []float64, lost []int) []bool {
	thickness := func(k int) float64 { return max(s.frames[k].thickness, s.frames[k+1].thickness) }
	classes := map[float64][]float64{}
	for k, gap := range gaps {
		classes[thickness(k)] = append(classes[thickness(k)], gap)
	}
	usual := map[float64]float64{}
	for class, members := range classes {
		if usual[class] = median(members); len(members) == 1 { // nothing to compare it with
			usual[class] = max(min(median(gaps), members[0]), class)
		}
	}
	holes := make([]bool, len(gaps))
	for start, end := 0, 0; start < len(gaps); start = end {
		for end < len(gaps) && math.Abs(gaps[end]/gaps[start]-1) < 0.1 {
			end++
		}
		end = max(end, start+1)
		for k := start; k < end; k++ {
			steps := gaps[k] / usual[thickness(k)]
			dropped := math.Abs(steps-math.Round(steps)) < 0.05 && gaps[k] > 1.25*thickness(k)
			holes[k] = steps > 1.5 && (end-start < 3 || dropped)
		}
	}
	for _, k := range lost {
		if k >= 0 && k < len(holes) {
			holes[k] = true
		}
	}
	return holes
}

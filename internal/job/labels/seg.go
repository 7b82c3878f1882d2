package labels

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/lucasb-eyer/go-colorful"

	"voxroom/ingest/dicom"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

func (j *job) readSEG(file input.File, h *input.Handle) error {
	seg, err := dicom.ParseSegmentation(j.opener, file, h)
	if err != nil {
		return err
	}
	if err := j.checkOwner(seg.Identity, seg.SourceSeries); err != nil {
		return err
	}
	stack, sliceOf, err := restack(seg, &j.Scan)
	if err != nil {
		return err
	}
	order := make([]int, len(sliceOf))
	for n := range order {
		order[n] = n
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sliceOf[a], sliceOf[b]) })
	labels, last := newNumbered(stack.Dims), map[int]int{}
	err = seg.ReadFrames(order, func(frame int, numbers []float64) error {
		k, segment := sliceOf[frame], seg.SegmentOf(frame)
		if earlier, seen := last[segment]; seen && earlier == k || seg.Origins[frame].Sub(stack.Geometry.Origins[k]).Norm() > 0.1*seg.Column.Norm() {
			return errors.New("several of its frames lie in one plane, as tiles or time points do, which is not supported")
		}
		last[segment] = k
		j.alive()
		return labels.addSlice(k, numbers)
	})
	if err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(labels.builders)) {
		name, colour := fmt.Sprint("segment ", number), (*colorful.Color)(nil)
		if n := slices.IndexFunc(seg.Segments, func(s dicom.Segment) bool { return s.Number == number }); n >= 0 {
			name = cmp.Or(seg.Segments[n].Label, name)
			if lab := seg.Segments[n].Lab; lab != nil {
				colour = new(colorful.Lab(lab[0]/math.MaxUint16, (lab[1]/257-128)/100, (lab[2]/257-128)/100))
			}
		}
		if err := j.add(number, name, colour, labels.builders[number].Mask().Carry(stack, &j.Scan)); err != nil {
			return err
		}
	}
	return nil
}

// checkOwner refuses a segmentation of another patient, or with other coordinates. UIDs alone never
// decide, as anonymisers reuse them.
func (j *job) checkOwner(seg volume.Identity, sourceSeries string) error {
	scan := j.Identity
	name := func(id volume.Identity) string { return strings.ToUpper(strings.TrimRight(id.PatientName, "^= ")) }
	for _, field := range [][3]string{
		{"patient ID", seg.PatientID, scan.PatientID}, {"issuer", seg.Issuer, scan.Issuer},
		{"name", name(seg), name(scan)}, {"birth date", seg.BirthDate, scan.BirthDate},
	} {
		if field[1] != "" && field[2] != "" && field[1] != field[2] {
			return fmt.Errorf("it belongs to another patient: its %s is not the scan's", field[0])
		}
	}
	switch {
	case !j.Scan.Geometry.Oriented:
		return errors.New("the scan gives no positions to place it by")
	case seg.FrameUID == "" || scan.FrameUID == "":
		if sourceSeries != "" && sourceSeries == scan.SeriesUID {
			return nil
		}
		return j.needTrust("it and the scan do not both name a frame of reference, so it may be another scan's")
	case seg.FrameUID != scan.FrameUID:
		return errors.New("it belongs to another frame of reference, so its positions are not the scan's")
	}
	return nil
}

// restack returns the stack that a segmentation's frames are slices of, and each frame's slice. A
// SEG leaves out empty frames, which the stack has: it is the scan's own if all frames lie in its
// slices, and otherwise an even one.
func restack(seg *dicom.Segmentation, scan *volume.Header) (stack *volume.Header, sliceOf []int, err error) {
	normal := seg.Column.Cross(seg.Row).Unit()
	if normal.Dot(scan.Geometry.Normal()) < 0 {
		normal = normal.Scale(-1)
	}
	frames, own := depthsAlong(normal, seg.Origins), depthsAlong(normal, scan.Geometry.Origins)
	tolerance := 0.05 * seg.Column.Norm()
	stack = &volume.Header{Geometry: volume.Geometry{Column: seg.Column, Row: seg.Row}, Thickness: scan.Thickness}
	depths, slabs := own, scan.Slabs()
	if stack.Geometry.Holes = scan.Geometry.Holes; normal.Dot(scan.Geometry.Normal()) < 1-1e-8 || slices.ContainsFunc(frames, func(depth float64) bool {
		k := nearest(own, depth)
		return math.Abs(own[k]-depth) > tolerance || scan.Geometry.Regular() && seg.Gap > 1.5*slabs[k].Thickness()
	}) {
		if depths, err = evenDepths(frames, seg, tolerance); err != nil {
			return nil, nil, err
		}
		stack.Geometry.Holes = nil
	}
	for _, depth := range depths {
		stack.Geometry.Origins = append(stack.Geometry.Origins, seg.Origins[0].Add(normal.Scale(depth-frames[0])))
	}
	for n, depth := range frames {
		sliceOf = append(sliceOf, nearest(depths, depth))
		stack.Geometry.Origins[sliceOf[n]] = seg.Origins[n]
	}
	stack.Dims = [3]int{seg.Columns, seg.Rows, len(depths)}
	return stack, sliceOf, nil
}

// evenDepths returns even slices from one before the first frame to one after the last.
func evenDepths(frames []float64, seg *dicom.Segmentation, tolerance float64) (depths []float64, err error) {
	sorted, step := slices.Sorted(slices.Values(frames)), cmp.Or(seg.Gap, seg.Thickness, seg.Column.Norm())
	finest := math.Inf(1)
	for n, depth := range sorted[1:] {
		if gap := depth - sorted[n]; gap > tolerance {
			finest = min(finest, gap)
		}
	}
	if finest < step || seg.Gap == 0 && finest < 1.9*step { // slices may overlap, or leave gaps
		step = finest
	}
	span := sorted[len(sorted)-1] - sorted[0]
	steps := math.Round(span / step)
	if steps > input.MaxSide {
		return nil, fmt.Errorf("its frames span more than the limit of %d slices", input.MaxSide)
	} else if steps > 0 {
		step = span / steps
	}
	for n := -1.0; n <= steps+1; n++ {
		depths = append(depths, sorted[0]+n*step)
	}
	return depths, nil
}

func depthsAlong(normal volume.Vec, points []volume.Vec) (depths []float64) {
	for _, p := range points {
		depths = append(depths, p.Dot(normal))
	}
	return depths
}

// nearest returns the index of the one of some ascending depths that is nearest to another.
func nearest(depths []float64, depth float64) int {
	return sort.Search(len(depths)-1, func(k int) bool { return depth < (depths[k]+depths[k+1])/2 })
}

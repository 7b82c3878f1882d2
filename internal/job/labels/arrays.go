package labels

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/ingest/nifti"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

var labelDataset = regexp.MustCompile(`(?i)label|seg|mask`)

// readArrays reads a NIfTI file, or an HDF5 file's data sets of labels.
func (j *job) readArrays(file input.File, h *input.Handle) error {
	session := ingest.NewSession(ingest.Options{HDF5: j.HDF5}, j.opener)
	entries, _ := session.Index(file)
	if len(entries) == 0 {
		return errors.New("it is an archive: unpack it first")
	}
	if len(entries) > 1 {
		var names []input.Path
		for _, e := range entries {
			names = append(names, e.Dataset)
		}
		if entries = slices.DeleteFunc(entries, func(e ingest.Entry) bool { return !labelDataset.MatchString(string(e.Dataset)) }); len(entries) != 1 {
			return fmt.Errorf("it has several data sets, among them %q: name that of the labels with --hdf5-dataset", names[:min(len(names), 5)])
		}
	}
	name := extension.ReplaceAllString(entries[0].Identity.Description, "")
	if !j.FileNames {
		name = anonymousName(name, j.Identity)
	}
	names := nifti.LabelNames(h.Stream())
	report, err := session.Assemble(entries, func(v *volume.Volume) error {
		return j.addVolume(strings.TrimSpace(cmp.Or(name, Nameless)+" "+v.Label), names, v)
	})
	if err == nil && len(report.Problems) > 0 {
		return errors.New(report.Problems[0].Reason)
	}
	return err
}

func (j *job) addVolume(name string, names map[int]string, v *volume.Volume) error {
	if v.Channels != 1 {
		return errors.New("it is a colour image, and labels are numbers")
	}
	place, err := j.placement(&v.Header)
	if err != nil {
		return err
	}
	labels, values := newNumbered(v.Dims), make([]float64, v.Dims[0]*v.Dims[1])
	for k := range v.Dims[2] {
		volume.Decode(values, v.Slice(k), v.Type, v.SliceRescale(k))
		if err := labels.addSlice(k, values); err != nil {
			return err
		}
	}
	for _, number := range slices.Sorted(maps.Keys(labels.builders)) {
		name := name
		if len(labels.builders) > 1 {
			name += fmt.Sprint(" ", number)
		}
		if err := j.add(number, cmp.Or(names[number], name), nil, place(labels.builders[number].Mask())); err != nil {
			return err
		}
	}
	if v.Geometry.Oriented && len(j.found.Structures) > 0 { // such as that its two affines are mirror images
		j.found.Warnings = append(j.found.Warnings, v.Warnings...)
	}
	return nil
}

// placement returns how a mask of the labels becomes one of the scan. Such files name no patient, so
// all that ties them to the scan is that they share its voxels or its field of view.
func (j *job) placement(h *volume.Header) (place func(*structure.Mask) *structure.Mask, err error) {
	labels, scan := h.Grid(), j.Scan.Grid()
	if labels.Oriented && scan.Oriented {
		if !isPart(labels, scan) && !isPart(scan, labels) && !sameField(labels, scan) {
			err = j.needTrust("its grid has neither the scan's voxels nor its field of view, so it may be another scan's")
		}
		return func(m *structure.Mask) *structure.Mask { return m.Carry(h, &j.Scan) }, err
	}
	switch {
	case labels.Dims != scan.Dims:
		return nil, fmt.Errorf("it has %v voxels and the scan %v, and without positions on both sides they must agree", labels.Dims, scan.Dims)
	case scan.Oriented:
		err = j.needTrust("it has no orientation, so laid on the scan voxel for voxel it could be mirrored")
	case labels.Oriented && !labels.FollowsIndices():
		err = j.needTrust("the scan has no orientation, so laid on it voxel for voxel the labels could be mirrored")
	}
	return func(m *structure.Mask) *structure.Mask { return m.FromGrid(&j.Scan) }, err
}

// corners returns the corners of a grid, so many voxels outside its outer voxels' centres.
func corners(g volume.Grid, margin float64) (points []volume.Vec) {
	for corner := range 8 {
		voxel := volume.Vec{-margin, -margin, -margin}
		for axis, n := range g.Dims {
			if corner>>axis&1 == 1 {
				voxel[axis] = float64(n-1) + margin
			}
		}
		points = append(points, g.ToPatient(voxel))
	}
	return points
}

// isPart reports whether one grid's voxels are a box of another's, with its axes in any order.
func isPart(part, whole volume.Grid) bool {
	const tolerance = 0.1 // voxels; files round their affines
	for _, p := range corners(part, 0) {
		for axis, at := range whole.ToVoxel(p) {
			if math.Abs(at-min(max(math.Round(at), 0), float64(whole.Dims[axis]-1))) > tolerance {
				return false
			}
		}
	}
	return math.Abs(part.VoxelVolume()/whole.VoxelVolume()-1) < 0.01
}

// sameField reports whether the labels cover what the scan does, as they do after resampling.
func sameField(labels, scan volume.Grid) bool {
	tolerance := max(labels.Spacing().Norm(), scan.Spacing().Norm())
	return !slices.ContainsFunc(corners(labels, 0.5), func(p volume.Vec) bool {
		return !slices.ContainsFunc(corners(scan, 0.5), func(q volume.Vec) bool { return p.Sub(q).Norm() <= tolerance })
	})
}

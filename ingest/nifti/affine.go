package nifti

import (
	"bytes"
	"math"

	"gonum.org/v1/gonum/num/quat"

	"voxroom/internal/volume"
)

const (
	unitMetre      = 1
	unitMillimetre = 2
	unitMicron     = 3
	formScanner    = 1
)

// unscaledNote, in the description, marks pixdim as a stand-in: NIfTI has no field for that.
const unscaledNote = "voxel size unknown"

// swapRAS turns NIfTI's RAS into LPS, and back.
func swapRAS(v volume.Vec) volume.Vec { return volume.Vec{0 - v[0], 0 - v[1], v[2]} }

// grid places the voxels: by the sform if its code is set, else by the qform, else not at all.
func (f *header2) grid(dims [3]int) (volume.Grid, []string) {
	sform, qform := f.toLPS(dims, f.sform()), f.toLPS(dims, f.qform())
	sound := func(g volume.Grid) bool { return g.VoxelVolume() > 0 && volume.Finite(g.VoxelVolume()+g.Origin.Norm()) }
	var warnings []string
	if f.Sform > 0 {
		if sound(sform) {
			if f.Qform > 0 && sound(qform) && rightHanded(sform.Steps) != rightHanded(qform.Steps) {
				warnings = append(warnings, "the file's sform and qform are mirror images; the sform was used, so check left and right")
			}
			return sform, warnings
		}
		warnings = append(warnings, "the file's sform is unusable and was ignored")
	}
	if f.Qform > 0 {
		if sound(qform) {
			return qform, warnings
		}
		warnings = append(warnings, "the file's qform is unusable and was ignored")
	}
	warnings = append(warnings, "the file gives no orientation: left and right are unknown")
	if bytes.HasPrefix(f.Descrip[:], []byte(unscaledNote)) {
		return volume.IndexGrid(dims), warnings
	}
	return volume.SpacedGrid(dims, f.spacing().Scale(f.millimetres())), warnings
}

// affine holds the three steps, then the origin, in the file's own space.
type affine [4]volume.Vec

func (f *header2) toLPS(dims [3]int, a affine) volume.Grid {
	for i := range a {
		a[i] = swapRAS(a[i]).Scale(f.millimetres())
	}
	return volume.Grid{Dims: dims, Steps: [3]volume.Vec(a[:3]), Origin: a[3], Known: volume.Known{Oriented: true, Scaled: true}}
}

func (f *header2) millimetres() float64 {
	switch f.Units & 7 {
	case unitMetre:
		return 1e3
	case unitMicron:
		return 1e-3
	}
	return 1
}

func (f *header2) spacing() volume.Vec {
	s := volume.Vec{math.Abs(f.Pixdim[1]), math.Abs(f.Pixdim[2]), math.Abs(f.Pixdim[3])}
	if f.Dim[0] < 3 && s[2] == 0 {
		s[2] = s[0]
	}
	return s
}

func (f *header2) sform() (a affine) {
	for i := range a {
		a[i] = volume.Vec{f.Srow[i], f.Srow[4+i], f.Srow[8+i]}
	}
	return a
}

func (f *header2) qform() (a affine) {
	q := quat.Number{Imag: f.Quatern[0], Jmag: f.Quatern[1], Kmag: f.Quatern[2]}
	// Below this, a² is only the rounding of b, c and d, and the turn is one of 180°.
	if square := 1 - quat.Abs(q)*quat.Abs(q); square > 1e-7 {
		q.Real = math.Sqrt(square)
	}
	spacing := f.spacing()
	if f.Pixdim[0] < 0 {
		spacing[2] = -spacing[2]
	}
	for i, axis := range []quat.Number{{Imag: 1}, {Jmag: 1}, {Kmag: 1}} {
		turned := quat.Mul(quat.Mul(q, axis), quat.Inv(q))
		a[i] = volume.Vec{turned.Imag, turned.Jmag, turned.Kmag}.Scale(spacing[i])
	}
	a[3] = volume.Vec(f.Quatern[3:])
	return a
}

func rightHanded(steps [3]volume.Vec) bool { return steps[0].Cross(steps[1]).Dot(steps[2]) > 0 }

// place writes the grid into the header. A sheared grid gets no qform, which could not hold it.
func (h *header1) place(grid volume.Grid) {
	spacing := grid.Spacing()
	h.Pixdim = [8]float32{1, float32(spacing[0]), float32(spacing[1]), float32(spacing[2]), 1, 1, 1, 1}
	if !grid.Scaled {
		copy(h.Descrip[:], unscaledNote)
		return
	}
	h.Units = unitMillimetre
	if !grid.Oriented {
		return
	}
	h.Sform = formScanner
	origin := swapRAS(grid.Origin)
	var axes [3]volume.Vec
	for i, step := range grid.Steps {
		step = swapRAS(step)
		axes[i] = step.Unit()
		h.Srow[i], h.Srow[4+i], h.Srow[8+i], h.Srow[4*i+3] = float32(step[0]), float32(step[1]), float32(step[2]), float32(origin[i])
	}
	const maxShear = 1e-4 // cosine; DICOM's direction cosines have about six digits
	if max(math.Abs(axes[0].Dot(axes[1])), math.Abs(axes[0].Dot(axes[2])), math.Abs(axes[1].Dot(axes[2]))) > maxShear {
		return
	}
	if !rightHanded(axes) {
		axes[2], h.Pixdim[0] = axes[2].Scale(-1), -1
	}
	h.Qform = formScanner
	convert(h.Quatern[:3], quaternion(axes))
	convert(h.Quatern[3:], origin[:])
}

// quaternion returns b, c and d of the rotation with the given columns, for a ≥ 0.
func quaternion(columns [3]volume.Vec) []float64 {
	x, y, z := columns[0], columns[1], columns[2]
	// This is 4qqᵀ for q = (a, b, c, d). The row with the largest diagonal gives q most exactly.
	outer := [4][4]float64{
		{1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]},
		{y[2] - z[1], 1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]},
		{z[0] - x[2], x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1]},
		{x[1] - y[0], z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2]},
	}
	best := 0
	for i := range outer {
		if outer[i][i] > outer[best][best] {
			best = i
		}
	}
	q := outer[best]
	scale := math.Copysign(0.5/math.Sqrt(q[best]), q[0])
	return []float64{q[1] * scale, q[2] * scale, q[3] * scale}
}

// Package synth writes made-up scans for tests and benchmarks: DICOM, HDF5 and zip archives here,
// and NIfTI through package nifti.
package synth

import (
	"math"
	"math/rand/v2"

	"voxroom/internal/volume"
)

// AxialGrid returns a patient grid centred on the origin, with columns to the left, rows to the back
// and slices to the head.
func AxialGrid(dims [3]int, spacing volume.Vec) volume.Grid {
	grid := volume.SpacedGrid(dims, spacing)
	grid.Oriented = true
	grid.Origin = grid.ToPatient(volume.Vec{float64(dims[0] - 1), float64(dims[1] - 1), float64(dims[2] - 1)}).Scale(-0.5)
	return grid
}

// Unique returns a volume of up to 65,535 voxels in which no two have the same value.
func Unique(grid volume.Grid) *volume.Volume {
	v := volume.New(grid, volume.Uint16)
	for i := range v.Voxels() {
		volume.Samples[uint16](v.Data)[i] = uint16(math.MaxUint16 - i)
	}
	return v
}

// Phantom returns a CT of a trunk with the noise of a real one: fat, muscle, a spine at the back and
// one lung, the patient's right on an [AxialGrid]. It is stored in 12 bits, as scanners do.
func Phantom(grid volume.Grid) *volume.Volume {
	v := volume.New(grid, volume.Uint16)
	v.Modality, v.Unit = "CT", "HU"
	v.SetRescale(volume.Rescale{Slope: 1, Intercept: -1024})
	random, samples := rand.New(rand.NewPCG(1, 2)), volume.Samples[uint16](v.Data)
	for i := range samples {
		x := 2*(float64(i%v.Dims[0])+0.5)/float64(v.Dims[0]) - 1
		y := 2*(float64(i/v.Dims[0]%v.Dims[1])+0.5)/float64(v.Dims[1]) - 1
		z := 2*(float64(i/v.Dims[0]/v.Dims[1])+0.5)/float64(v.Dims[2]) - 1
		trunk, hounsfield, noise := x*x/0.7+y*y/0.4, 40.0, 12.0
		switch {
		case x*x+y*y > 1:
			continue // outside the field of view
		case trunk > 1:
			hounsfield, noise = -1000, 5
		case trunk > 0.8:
			hounsfield = -100
		case x*x+(y-0.35)*(y-0.35) < 0.015:
			hounsfield = 700
		case (x+0.38)*(x+0.38)+y*y+(z-0.3)*(z-0.3)/4 < 0.08:
			hounsfield = -820
		}
		samples[i] = uint16(max(0, hounsfield+1024+noise*random.NormFloat64()))
	}
	return v
}

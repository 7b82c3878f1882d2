package brain_test

import (
	"math"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/corpus"
	"voxroom/internal/explore/brain"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// contrast is the values of a made-up head's parts.
type contrast struct{ tissue, fluid, bone, scalp float32 }

var (
	t1       = contrast{500, 120, 40, 900}
	t2       = contrast{300, 900, 30, 450}
	stripped = contrast{500, 120, 0, 0}
)

// The made-up brain lies off the middle of its grid, so that a mirrored mask would miss it.
var centre, radii = volume.Vec{14, -6, 35}, volume.Vec{64, 80, 58}

// depth is how far a point is under the brain's surface, in about mm.
func depth(at volume.Vec) float64 {
	d := at.Sub(centre)
	return 65 * (1 - volume.Vec{d[0] / radii[0], d[1] / radii[1], d[2] / radii[2]}.Norm())
}

// head has ventricles, a fissure on top, and a neck that is as bright as the brain.
func head(grid volume.Grid, c contrast) *volume.Volume {
	v := volume.New(grid, volume.Float32)
	for n := range v.Voxels() {
		at := v.Geometry.Position(float64(n%v.Dims[0]), float64(n/v.Dims[0]%v.Dims[1]), n/v.Dims[0]/v.Dims[1])
		var value float32
		switch d, off := depth(at), at.Sub(centre); {
		case d > 50, d > -3 && d < 0, d > 0 && d < 10 && math.Abs(off[0]) < 3 && off[2] > 0:
			value = c.fluid
		case d >= 0:
			value = c.tissue
		case d > -9:
			value = c.bone
		case d > -15:
			value = c.scalp
		case off[2] < 0 && math.Hypot(off[0], off[1]) < 55 && c.scalp > 0:
			value = c.tissue
		}
		volume.Samples[float32](v.Data)[n] = value * (0.95 + float32(n*n%17)/170)
	}
	return v
}

func gridOf(dims [3]int, steps [3]volume.Vec) volume.Grid {
	g := volume.Grid{Dims: dims, Steps: steps, Known: volume.Known{Oriented: true, Scaled: true}}
	g.Origin = g.ToPatient(volume.Vec{float64(dims[0]), float64(dims[1]), float64(dims[2])}).Scale(-0.5)
	return g
}

var (
	axial    = gridOf([3]int{100, 110, 80}, [3]volume.Vec{{2, 0, 0}, {0, 2, 0}, {0, 0, 3}})
	sagittal = gridOf([3]int{220, 120, 70}, [3]volume.Vec{{0, -1, 0}, {0, 0.3, -2}, {-3, 0, 0}})
)

func find(t *testing.T, v *volume.Volume) *structure.Mask {
	t.Helper()
	mask, err := brain.Find(v)
	if err != nil {
		t.Fatal(err)
	}
	return mask
}

func dice(a, b *structure.Mask) float64 {
	return 2 * float64(a.Intersect(b).Count()) / float64(a.Count()+b.Count())
}

func TestTheBrainIsFoundWithItsVentriclesAndWithoutItsFissure(t *testing.T) {
	uneven, gaps := head(axial, t1), head(axial, stripped)
	uneven.Geometry.Origins[40][2]++
	for n, value := range volume.Samples[float32](gaps.Data) {
		if value == 0 && n%2 == 0 {
			volume.Samples[float32](gaps.Data)[n] = float32(math.NaN())
		}
	}
	shifted := head(sagittal, t1)
	shifted.SetRescale(volume.Rescale{Slope: 0.001, Intercept: -3})
	for name, v := range map[string]*volume.Volume{
		"T1": head(axial, t1), "T2": head(sagittal, t2), "stripped": head(sagittal, stripped), "uneven": uneven, "with NaN": gaps, "rescaled": shifted,
	} {
		mask := find(t, v)
		truth := structure.Where(v.Dims, func(i, j, k int) bool { return depth(v.Geometry.Position(float64(i), float64(j), k)) >= 0 })
		holds := func(at volume.Vec) bool {
			voxel := v.Grid().ToVoxel(at).Add(volume.Vec{0.5, 0.5, 0.5})
			return mask.OnGrid(&v.Header).At(int(voxel[0]), int(voxel[1]), int(voxel[2]))
		}
		if overlap, fissure := dice(mask, truth), holds(centre.Add(volume.Vec{0, 0, radii[2] - 5})); !(overlap > 0.97) || !holds(centre) || fissure {
			t.Errorf("%s: Dice %.3f; ventricles %v, fissure %v", name, overlap, holds(centre), fissure)
		}
	}
}

func TestWhatIsNoWholeBrainIsNotFound(t *testing.T) {
	slab, lower, unscaled := axial, axial, head(axial, t1)
	slab.Dims[2], slab.Origin[2] = 12, 20
	lower.Dims[2] = 54
	unscaled.Geometry.Known = volume.Known{}
	for name, v := range map[string]*volume.Volume{
		"slab": head(slab, t1), "lower half": head(lower, t1), "no sizes": unscaled, "blank": volume.New(axial, volume.Int16),
		"no skull":    head(axial, contrast{500, 500, 500, 500}),
		"too small":   synth.Brain(axial, volume.Vec{50, 55, 50}, 500, false),
		"three cells": synth.Brain(gridOf([3]int{3, 1, 1}, [3]volume.Vec{{200, 0, 0}, {0, 200, 0}, {0, 0, 200}}), radii, 500, false),
	} {
		if count := find(t, v).Count(); count > 0 {
			t.Errorf("%s: %d voxels pass for a brain", name, count)
		}
	}
}

func read(t *testing.T, name string) *volume.Volume {
	t.Helper()
	v, err := nifti.ReadFile(corpus.Path(t, "types", name+".nii.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAPatientHasOneBrainOnEveryContrast(t *testing.T) {
	for _, patient := range []string{"ms-01", "ms-04", "stroke"} {
		var litres []float64
		for _, kind := range []string{"t1", "t2", "flair"} {
			v := read(t, "mr-brain-"+kind+"/"+patient)
			litres = append(litres, float64(find(t, v).Count())*v.Grid().VoxelVolume()/1e6)
		}
		if !(max(litres[0], litres[1], litres[2]) < 1.15*min(litres[0], litres[1], litres[2])) {
			t.Errorf("%s has %.2f litres on T1, T2 and FLAIR", patient, litres)
		}
	}
}

func TestOtherPartsOfTheBodyHaveNoBrain(t *testing.T) {
	for _, name := range []string{"mr-body/seg3d-heart", "mr-body/totalseg-abdomen", "mr-spine/sct-cervical-t2", "mr-spine/sct-lumbar-t2", "mr-spine/spine-generic-01"} {
		if count := find(t, read(t, name)).Count(); count > 0 {
			t.Errorf("%s: %d voxels pass for a brain", name, count)
		}
	}
}

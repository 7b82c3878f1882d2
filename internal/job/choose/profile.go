package choose

import (
	"errors"
	"fmt"
	"runtime/debug"

	"voxroom/classifier"
	"voxroom/internal/volume"
)

// Profile is all that choosing needs of a volume's voxels. Stores keep it as JSON.
type Profile struct {
	classifier.Description
	Grid volume.Grid `json:"grid"`
	// Brain is nil unless the volume is skull-stripped.
	Brain *Outline `json:"brain"`
}

// Examine profiles the volume that [volume.Write] left at base. It reads a bounded number of voxels.
func Examine(base string) (p *Profile, err error) {
	v, release, err := volume.Open(base)
	if err != nil {
		return nil, err
	}
	// A disk that fails under the mapping must not end the daemon.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			p, err = nil, fmt.Errorf("examining the volume: %v", fault)
		}
		err = errors.Join(err, release())
	}()
	return ProfileOf(v), nil
}

// ProfileOf profiles a volume in memory.
func ProfileOf(v *volume.Volume) *Profile {
	p := &Profile{Description: classifier.Examine(v), Grid: v.Grid()}
	if p.Features != nil && v.Geometry.Scaled && v.Geometry.Regular() {
		p.Brain = strippedBrain(v)
	}
	return p
}

// coincide reports whether two grids have the same voxels in the same order, to a hundredth of one.
func coincide(a, b volume.Grid) bool {
	if a.Dims != b.Dims || a.Known != b.Known {
		return false
	}
	for _, corner := range []volume.Vec{{}, {float64(a.Dims[0]), 0, 0}, {0, float64(a.Dims[1]), 0}, {0, 0, float64(a.Dims[2])}} {
		if !(b.ToVoxel(a.ToPatient(corner)).Sub(corner).Norm() < 0.01) {
			return false
		}
	}
	return true
}

package viewer

import (
	"context"
	"fmt"

	"voxroom/internal/explore/quantify"
	"voxroom/internal/volume"
)

// spacing relates the patient space of a file that gives no spacing, in which the daemon keeps
// everything, to the one that is shown once a user has entered it. The zero value changes nothing.
type spacing struct{ file, shown volume.Grid }

// withSpacing returns a volume as it is to be shown.
func withSpacing(v *volume.Volume, mm volume.Vec) (*volume.Volume, spacing) {
	shown := quantify.WithSpacing(v, mm)
	if shown == v {
		return v, spacing{}
	}
	return shown, spacing{v.Grid(), shown.Grid()}
}

func (s spacing) toShown(points []volume.Vec) []volume.Vec { return carry(points, s.file, s.shown) }

func (s spacing) toFile(points []volume.Vec) []volume.Vec { return carry(points, s.shown, s.file) }

func carry(points []volume.Vec, from, to volume.Grid) (carried []volume.Vec) {
	if from == to {
		return points
	}
	for _, p := range points {
		carried = append(carried, to.ToPatient(from.ToVoxel(p)))
	}
	return carried
}

// grid returns a grid of the file's space as it is shown.
func (s spacing) grid(g volume.Grid) volume.Grid {
	if s == (spacing{}) {
		return g
	}
	corners := s.toShown([]volume.Vec{g.Origin, g.Origin.Add(g.Steps[0]), g.Origin.Add(g.Steps[1]), g.Origin.Add(g.Steps[2])})
	for axis := range g.Steps {
		g.Steps[axis] = corners[1+axis].Sub(corners[0])
	}
	g.Origin, g.Known = corners[0], s.shown.Known
	return g
}

// EnteredSpacing returns the size of a voxel as a user has entered it, or "".
func (r *Reading) EnteredSpacing() string {
	mm := r.Series.Spacing
	if mm == (volume.Vec{}) {
		return ""
	}
	unit := quantify.LengthUnit(mm[0], volume.Known{Scaled: true})
	return fmt.Sprintf("Voxels of %.6g × %.6g × %.6g %s", mm[0]/unit.Size, mm[1]/unit.Size, mm[2]/unit.Size, unit.Name)
}

// EnterSpacing stores the size of a voxel, as a person types it. The series is then loaded again.
func (r *Reading) EnterSpacing(text string) error {
	mm, err := quantify.ParseSpacing(text)
	if id, daemon := r.Series.ID, r.session.daemon; err == nil {
		r.session.save(id, "spacing "+id, func() request {
			return request{send: func(ctx context.Context) error { return daemon.SetSpacing(ctx, id, mm) }}
		})
	}
	return err
}

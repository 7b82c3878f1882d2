package viewer

import (
	"math"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/preset"
)

// modelTables returns an analysis by the series' model, or nil. A compared series loads none, and
// takes the leader's if it is of the same kind, so that the two open alike.
func (r *Reading) modelTables() *analysis.Analysis {
	if l := r.leader; l.Scan != nil && r.Series.Model == l.Series.Model && r.Unit() == l.Unit() {
		return l.model
	}
	return nil
}

// openAsModelSays sets the view up the way that this kind of examination is read.
func (r *Reading) openAsModelSays() {
	tables := r.modelTables()
	if tables == nil || r.Flat() {
		return
	}
	view := tables.View
	r.Invert, r.MIP, r.ImageOnly, r.IsCut = view.Inverted, view.Mode == preset.MIP, false, false
	if r.Scan.Geometry.Oriented {
		r.LookFromSide(view.From)
		r.Orbit(0, view.Tilt*math.Pi/180)
	}
	if p := slices.Index(preset.Cuts, view.Cut); p >= 0 {
		r.CutOpen(SlicePanes[p])
		r.cutYields = view.Mode == preset.Grey || view.Mode == preset.MIP
		if math.Abs(r.Normal(r.Cut).Dot(r.Normal(Solid))) > 0.9 { // face on, it would only repeat a slice
			r.Orbit(-0.55, 0.25)
		}
	}
	// The view was fitted to the scan as seen from the front.
	c := &r.cameras[Solid]
	right, down := c.axes.Screen(c.view)
	c.width, c.height = max(c.width, r.Scan.Extent(right)), max(c.height, r.Scan.Extent(down))
}

// LookFromSide turns the 3D view to one of [preset.Sides], or else to the front.
func (r *Reading) LookFromSide(side string) {
	r.LookFrom(map[string]float64{"left": math.Pi / 2, "back": math.Pi, "right": -math.Pi / 2}[side])
	r.Orbit(0, map[string]float64{"above": math.Pi / 2, "below": -math.Pi / 2}[side])
}

package viewer

import (
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

func isFlat(h *volume.Header) bool { return h.Flat || h.Dims[2] == 1 }

// openingSlice is the first frame of a loop, or the middle of a stack.
func openingSlice(h *volume.Header) int {
	if h.Flat {
		return 0
	}
	return h.Dims[2] / 2
}

// liesAlike reports whether a view of one scan suits another. A series' 2D pictures can differ in
// size and side, and must each be shown whole and unturned.
func liesAlike(a, b *volume.Header) bool {
	alike := isFlat(a) == isFlat(b) && (!isFlat(a) || a.Dims == b.Dims && a.Grid().Spacing() == b.Grid().Spacing())
	for n, axis := range ownAxes(a) {
		alike = alike && axis.Dot(ownAxes(b)[n]) > 0.9999
	}
	return alike
}

// ownAxes returns the axes along which a scan is cut as acquired. The axial view of a 2D picture's
// shows that picture.
func ownAxes(h *volume.Header) slice.Axes {
	if !isFlat(h) {
		return slice.ScanAxes(&h.Geometry)
	}
	right, down := acquiredScreen(h, true)
	return slice.Axes{right, down, right.Cross(down)}
}

// acquiredScreen returns the directions across the screen in which an acquired slice is shown: in
// radiological convention, but a 2D DICOM image as it is stored. Other formats store no way up.
func acquiredScreen(h *volume.Header, flat bool) (right, down volume.Vec) {
	g := &h.Geometry
	if flat && (h.Modality != "" || !g.Oriented) {
		right = g.Column.Unit()
		return right, right.Cross(g.Row).Unit().Cross(right)
	}
	axes := slice.ScanAxes(g)
	return axes.Screen(axes.Facing(g.Normal()))
}

package viewer

import (
	"fmt"
	"math"
	"slices"

	"voxroom/internal/explore/quantify"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
)

// Captions is the text on a pane.
type Captions struct {
	TopLeft, TopRight, BottomLeft, BottomRight []string
	// The patient's direction at each edge; empty if the file does not say.
	Left, Right, Top, Bottom string
	// Flags say what the image cannot be trusted for.
	Flags []string
	Means []Mean
	// Bar is the length of the scale bar in pixels, or 0 if the spacing is unknown.
	Bar      float64
	BarLabel string
}

// Captions returns the text for a pane that shows plane.
func (r *Reading) Captions(p Pane, plane slice.Plane) Captions {
	names, known := r.session.Names(r.Series), r.Scan.Geometry.Known
	c := Captions{
		TopLeft:  present(names.Patient, names.Record, names.Born),
		TopRight: present(names.Date, names.Series, r.volumeCaption()),
		Flags:    append(r.comparisonFlags(p), r.flags(p, plane)...),
		Means:    r.means(),
	}
	if known.Oriented {
		c.Left, c.Right = slice.Letters(plane.Right.Scale(-1)), slice.Letters(plane.Right)
		c.Top, c.Bottom = slice.Letters(plane.Down.Scale(-1)), slice.Letters(plane.Down)
	}
	if known.Scaled {
		length := roundDown(plane.Pixel * float64(plane.Width) / 4)
		c.Bar, c.BarLabel = length/plane.Pixel, quantify.Length(length, known)
	}
	if p == Solid {
		c.BottomRight = []string{r.Title(p)}
		if r.Scene(plane).MIP {
			c.BottomRight[0] += " MIP"
		}
		return c
	}
	stops := r.Stops(p)
	c.BottomRight = present(r.thickness(stops), fmt.Sprintf("%s  %d/%d", r.Title(p), stops.Nearest(r.Crosshair)+1, len(stops.Offsets)))
	window := fmt.Sprintf("W %s  L %s", quantify.Number(r.Window.Width), quantify.Number(r.Window.Center))
	if r.Invert {
		window += "  inverted"
	}
	c.BottomLeft = []string{fmt.Sprintf("Zoom %.0f%%", 100*min(r.Scan.Pitch(plane.Right), r.Scan.Pitch(plane.Down))/plane.Pixel), window}
	return c
}

// roundDown returns the greatest 1, 2 or 5 times a power of ten that is at most length.
func roundDown(length float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(length)))
	for _, factor := range [2]float64{5, 2} {
		if factor*power <= length {
			return factor * power
		}
	}
	return power
}

// Title names a pane by the way it now looks. Without orientation it names no anatomy.
func (r *Reading) Title(p Pane) string {
	if p == Solid {
		return "3D"
	}
	return r.planeName(r.Normal(p))
}

func (r *Reading) planeName(normal volume.Vec) string {
	if r.Flat() {
		return "Image"
	}
	shares := []float64{math.Abs(normal[2]), math.Abs(normal[1]), math.Abs(normal[0])}
	nearest := slices.Index(shares, slices.Max(shares))
	title := [3]string{"XY", "XZ", "YZ"}[nearest]
	if r.Scan.Geometry.Oriented {
		title = [3]string{"Axial", "Coronal", "Sagittal"}[nearest]
	}
	if shares[nearest] < math.Cos(math.Pi/180) {
		title += " oblique"
	}
	return title
}

func (r *Reading) volumeCaption() string {
	if r.Series.Volumes < 2 {
		return ""
	}
	caption := fmt.Sprintf("Volume %d/%d", r.Index+1, r.Series.Volumes)
	if r.session.HideIdentity {
		return caption
	}
	return join(dot, r.Scan.Label, caption)
}

// SlabNames names the slab modes.
var SlabNames = [...]string{slice.Thin: "Thin slice", slice.Maximum: "MIP", slice.Minimum: "MinIP", slice.Mean: "Mean"}

func (r *Reading) thickness(stops slice.Stops) string {
	known := r.Scan.Geometry.Known
	switch {
	case r.Slab.Mode != slice.Thin && !r.Flat():
		return SlabNames[r.Slab.Mode] + " " + quantify.Length(r.Slab.Thickness, known)
	case !known.Scaled:
		return ""
	case stops.Acquired && r.Scan.Thickness > 0:
		return quantify.Length(r.Scan.Thickness, known) + " thick"
	case r.Flat():
		return ""
	}
	n := max(1, stops.Nearest(r.Crosshair))
	if n == len(stops.Offsets) {
		return ""
	}
	return quantify.Length(stops.Offsets[n]-stops.Offsets[n-1], known) + " apart"
}

func (r *Reading) flags(p Pane, plane slice.Plane) (flags []string) {
	raise := func(when bool, flag string) {
		if when {
			flags = append(flags, flag)
		}
	}
	s := r.Scan
	raise(r.Withdrawn, "No longer in the worklist")
	raise(r.arriving, "Still arriving")
	raise(r.Outdated, "More images have arrived")
	raise(r.Trouble != nil, "Loading has stopped")
	raise(r.measured.trouble != nil, "Measurements could not be loaded")
	raise(s.Missing() > 0, fmt.Sprintf("Loading %d%%", 100*(s.Dims[2]-s.Missing())/s.Dims[2]))
	raise(r.Series.Incomplete || lacksFiles(r.Series), "Incomplete: not every file could be read")
	raise(len(s.Geometry.Holes) > 0, "Slices are missing")
	raise(r.showsResearch(), "Research output: not for diagnosis")
	raise(s.Lossy, "Lossy compression")
	raise(!s.Geometry.Oriented, "Orientation unknown")
	raise(!s.Geometry.Scaled, "Spacing unknown")
	if p == Solid {
		raise(r.Scene(plane).Reduced(), "3D at reduced resolution")
		raise(len(r.withNamed(r.SolidMasks)) > solid.MaxMasks, fmt.Sprintf("3D shows only the first %d structures", solid.MaxMasks))
	}
	return flags
}

// Probe describes the voxel nearest to a patient position, or returns "" if there is none.
func (r *Reading) Probe(patient volume.Vec) string {
	i, j, k, ok := r.Scan.Voxel(patient)
	switch {
	case !ok:
		return ""
	case r.Scan.Channels == 3:
		return fmt.Sprintf("RGB %.0f %.0f %.0f", r.Scan.Value(i, j, k, 0), r.Scan.Value(i, j, k, 1), r.Scan.Value(i, j, k, 2))
	}
	value := join(" ", quantify.Number(r.Scan.Value(i, j, k, 0)), r.Unit())
	if r.Slab.Mode != slice.Thin && !r.Flat() {
		return value + " in the middle slice"
	}
	return value
}

package viewer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"voxroom/internal/volume"
)

// ctPresets keep their keys on every CT. A model's window of the same name takes its place.
var ctPresets = []volume.Window{
	{Name: "Soft tissue", Center: 40, Width: 400},
	{Name: "Lung", Center: -600, Width: 1500},
	{Name: "Bone", Center: 480, Width: 2500},
	{Name: "Brain", Center: 40, Width: 80},
	{Name: "Liver", Center: 90, Width: 150},
}

// unitNames spells out DICOM's codes for the units of PET and dose.
var unitNames = map[string]string{"BQML": "Bq/mL", "GML": "g/mL", "CNTS": "counts", "GY": "Gy"}

// Unit returns the unit of the scan's values. A file that names none is taken to be in Hounsfield
// units once it has been recognised as CT and its values bear that out.
func (r *Reading) Unit() string {
	if r.Scan.Unit == "" && r.Scan.Modality == "" && strings.HasPrefix(r.Series.Type, "ct-") && r.hounsfield {
		return "HU"
	}
	return cmp.Or(unitNames[r.Scan.Unit], r.Scan.Unit)
}

// Presets returns the windows on the digit keys: CT's usual ones, the model's, and the file's.
func (r *Reading) Presets() (presets []volume.Window) {
	if r.Unit() == "HU" {
		presets = slices.Clone(ctPresets)
	}
	for _, w := range r.modelWindows() {
		if n := slices.IndexFunc(presets, func(p volume.Window) bool { return strings.EqualFold(p.Name, w.Name) }); n >= 0 {
			presets[n] = w
		} else {
			presets = append(presets, w)
		}
	}
	for _, w := range r.Scan.Windows {
		w.Name = strings.TrimSpace("From the file " + w.Name)
		presets = append(presets, w)
	}
	return presets
}

func (r *Reading) modelWindows() []volume.Window {
	if tables := r.modelTables(); tables != nil {
		return tables.Windows
	}
	return nil
}

// chooseWindow sets the window to open with, unless the user has set one.
func (r *Reading) chooseWindow() {
	if r.ownWindow {
		return
	}
	r.Window = r.Scan.OpeningWindow()
	if windows := r.modelWindows(); len(r.Scan.Windows) == 0 && len(windows) > 0 {
		r.Window = windows[0]
	}
}

// SetWindow sets a window of the user's own.
func (r *Reading) SetWindow(w volume.Window) { r.Window, r.ownWindow = w, true }

// ResetWindow goes back to the window that the series opens with.
func (r *Reading) ResetWindow() {
	r.ownWindow = false
	r.chooseWindow()
}

// DragWindow widens the window for a drag to the right and raises its level for one down, both in
// points. Steps are shares of the width, so that a drag feels the same whatever the unit.
func (r *Reading) DragWindow(right, down float64) {
	const pointsPerWidth = 250
	width := min(max(r.Window.Width*math.Exp(right/pointsPerWidth), 1e-6*math.Abs(r.Window.Center), 1e-20), 1e20)
	r.SetWindow(volume.Window{Center: r.Window.Center + width*down/pointsPerWidth, Width: width})
}

package panels

import (
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer"
)

// Dropped takes files that were dropped on the window: labels while those are asked for, else scans.
func (u *UI) Dropped(paths []string) {
	if r := u.shown(); r != nil && u.kept.of == r.Kept && u.kept.dialog.labels && r.Kept.Editable() {
		u.kept.dialog.reading = r.Kept.ImportLabels(paths, false)
	} else {
		u.session.Import(paths)
	}
}

func (u *UI) drawLabelImport(r *viewer.Reading, top image.Point) {
	d, b := &u.kept.dialog, &u.exchange.file
	job := d.reading
	switch {
	case job == nil:
		u.card("labels", top, "Import labels", bright, "Choose a NIfTI, HDF5 or DICOM SEG file of this scan, or drop some on the window.", func() {
			if entered := u.browse(b, true); u.confirm("Import", "Make a structure of each label", nil) || entered {
				if b.path() != b.listed {
					d.reading = r.Kept.ImportLabels([]string{b.path()}, false)
				}
			}
		})
	case !job.Done:
		u.card("reading labels", top, "Import labels", bright, "Reading…", func() {})
	case job.Refusal == nil:
		*d, u.unfinished = dialog{}, true
	default:
		u.card("refused labels", top, "Nothing was imported", failure, u.session.Cause(job.Refusal), func() {
			if u.confirm("Choose another", "Go back to the files", nil) {
				d.reading = nil
			}
			if job.Doubtful {
				if imgui.SameLine(); u.button("It is this scan's", false, "Import it all the same, flagged for review") {
					d.reading = r.Kept.ImportLabels(job.Files, true)
				}
			}
		})
	}
}

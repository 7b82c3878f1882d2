package panels

import (
	"errors"
	"image"
	"slices"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore/mesh"
	"voxroom/internal/export"
	"voxroom/viewer"
)

var formatNames = map[export.Format][2]string{
	export.NIfTI: {"NIfTI", "Labels, on the scan's grid"},
	export.STL:   {"STL", "A surface of each structure"},
	export.PNG:   {"PNG", "Three cuts through each structure, in the present window, with its figures"},
	export.CSV:   {"CSV", "The figures of each structure and each of its objects"},
	export.SEG:   {"DICOM SEG", "A segmentation of the source images. It names the patient."},
}

func (u *UI) drawExport(r *viewer.Reading, top image.Point) {
	l, c := r.Kept, &u.exchange
	u.card("export", top, "Export "+viewer.Plural(len(l.Exportable()), "structure"), bright, listStructures(l), func() {
		formats := u.chooseFormats(r)
		u.wrapped(pen{smallSize, muted}, u.px(cardWidth), "Into a new folder in:")
		entered := u.browse(&c.folder, false)
		var obstacle error
		for _, format := range formats {
			if err := l.CannotExport(format); err != nil {
				obstacle = err
			}
		}
		if len(formats) == 0 || c.folder.path() == "" {
			obstacle = errNothingChosen
		}
		if u.confirm("Export", "Write the files. The export is entered in the audit trail.", obstacle) || entered && obstacle == nil {
			l.Export(c.folder.path(), formats, mesh.Finish(!c.stepped))
			u.kept.dialog = dialog{}
		}
		if r.Previewed() > 0 && !u.session.Exporting() && c.folder.path() != "" {
			if imgui.SameLine(); u.button("Export the preview instead", false, "Write STL surfaces of what is chosen in the tree or by the curves, without keeping it") {
				r.ExportPreviews(c.folder.path(), mesh.Finish(!c.stepped))
				u.kept.dialog = dialog{}
			}
		}
	})
}

var errNothingChosen = errors.New("choose a format and a folder")

func (u *UI) chooseFormats(r *viewer.Reading) (formats []export.Format) {
	c := &u.exchange
	for _, format := range export.Formats {
		label, tip, n := formatNames[format][0], formatNames[format][1], slices.Index(c.without, format)
		possible := true
		if err := export.CanSEG(&r.Scan.Header, r.Series.Identity); format == export.SEG && err != nil {
			possible, tip = false, "Not possible: "+err.Error()+"."
		}
		on := n < 0 && possible
		imgui.BeginDisabledV(!possible)
		if imgui.Checkbox(label, &on) {
			if c.without = slices.DeleteFunc(c.without, func(f export.Format) bool { return f == format }); !on {
				c.without = append(c.without, format)
			}
		}
		imgui.EndDisabled()
		if u.tip(tip); on {
			formats = append(formats, format)
		}
		imgui.SameLine()
	}
	imgui.NewLine()
	smooth := !c.stepped
	imgui.Checkbox("Smooth the surfaces", &smooth)
	c.stepped = !smooth
	return formats
}

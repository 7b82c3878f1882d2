package panels

import (
	"errors"
	"image"
	"slices"
	"strings"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/export"
	"voxroom/viewer"
)

// exchangeChoices are the user's choices for exporting and importing, which outlast a series.
type exchangeChoices struct {
	folder, file browser
	without      []export.Format
	stepped      bool
}

// dialog is the card that is open for one list of structures, if any.
type dialog struct {
	draw    func(u *UI, r *viewer.Reading, top image.Point)
	reading *viewer.LabelImport
	labels  bool // it takes files that are dropped on the window
}

func lastParcel(l *viewer.KeptList) (api.Parcel, bool) {
	parcels := l.Outbox().Parcels
	if n := slices.IndexFunc(parcels, api.Parcel.Waiting); n >= 0 {
		return parcels[n], true
	} else if len(parcels) > 0 {
		return parcels[len(parcels)-1], true
	}
	return api.Parcel{}, false
}

func (u *UI) exchangeHeight(l *viewer.KeptList) float32 {
	height := imgui.FrameHeightWithSpacing() + u.px(6)
	if _, sent := lastParcel(l); sent {
		height += imgui.FrameHeightWithSpacing()
	}
	return height
}

// drawExchange adds the buttons that take structures out and bring labels in, and what became of the last parcel.
func (u *UI) drawExchange(r *viewer.Reading) {
	l, width := r.Kept, shareOfRow(10.0/3)
	if p, sent := lastParcel(l); sent {
		u.drawParcel(l, p)
	}
	if u.sizedButton("Import", width, false, "Turn a label file (NIfTI, HDF5, DICOM SEG) into structures of this scan") {
		u.kept.dialog, u.exchange.file.listed = dialog{draw: (*UI).drawLabelImport, labels: true}, ""
	}
	imgui.SameLine()
	if u.sizedButton("Export", width, false, "Write the structures that are shown as files") {
		u.kept.dialog, u.exchange.folder.listed = dialog{draw: (*UI).drawExport}, ""
	}
	imgui.SameLine()
	if u.sizedButton("Send to PACS", imgui.ContentRegionAvail().X, false, "Send the structures that are shown, as a DICOM SEG") {
		u.kept.dialog = dialog{draw: (*UI).drawSend}
		l.RefreshOutbox()
	}
}

func (u *UI) drawParcel(l *viewer.KeptList, p api.Parcel) {
	at, room, tone, text := imgui.CursorScreenPos(), imgui.ContentRegionAvail().X, accent, "On its way to the PACS…"
	switch {
	case !p.Waiting():
		tone, text = plain, "The PACS has "+viewer.Plural(len(p.Structures), "structure")
		if !u.session.HideIdentity {
			text += p.Sent.Local().Format(" from 2 Jan 15:04")
		}
	case p.Stuck() != "":
		tone, text = caution, "Not at the PACS yet; retrying"
	}
	if p.Waiting() {
		room -= u.px(92)
	}
	imgui.Dummy(xy(room, imgui.FrameHeight()))
	u.tip(p.State())
	u.write(pen{smallSize, tone}, at.Add(xy(0, u.px(7))), alignLeft, room, text)
	if p.Waiting() {
		if imgui.SameLine(); u.sizedButton("Withdraw", imgui.ContentRegionAvail().X, false, "Take it out of the outbox") {
			l.Withdraw(p)
		}
	}
}

func (u *UI) drawDialog(over image.Rectangle) {
	if _, _, news := u.session.Notice(); news || u.kept.dialog.draw == nil {
		return
	}
	if r := u.shown(); r != nil && r.Kept.Editable() {
		u.kept.dialog.draw(u, r, image.Pt((over.Min.X+over.Max.X)/2, over.Min.Y+int(u.px(40))))
	}
}

// confirm ends a dialog with its main button and Cancel. An obstacle is shown, and disables the first.
func (u *UI) confirm(label, tip string, obstacle error) (clicked bool) {
	if obstacle != nil {
		u.wrapped(pen{smallSize, caution}, u.px(cardWidth), "Not possible: "+obstacle.Error()+".")
	}
	imgui.BeginDisabledV(obstacle != nil)
	clicked = u.button(label, obstacle == nil, tip)
	imgui.EndDisabled()
	if imgui.SameLine(); u.button("Cancel", false, "Close this (Escape)") {
		u.kept.dialog = dialog{}
	}
	return clicked
}

// listStructures names the structures that are about to leave.
func listStructures(l *viewer.KeptList) string {
	const most = 8
	var names []string
	for _, k := range l.Exportable() {
		names = append(names, l.Label(k))
	}
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}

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

func (u *UI) drawSend(r *viewer.Reading, top image.Point) {
	l := r.Kept
	destination, obstacle := l.Outbox().Destination, l.CannotExport(export.SEG)
	if obstacle == nil && destination == "" {
		obstacle = errors.New("an admin has yet to name the PACS")
	} else if obstacle == nil && slices.ContainsFunc(l.Exportable(), func(k *viewer.Kept) bool { return k.Review }) {
		obstacle = errors.New("a structure is flagged for review; check it or hide it")
	}
	u.card("send", top, "Send "+viewer.Plural(len(l.Exportable()), "structure")+" to the PACS", bright, listStructures(l), func() {
		if id := r.Series.Identity; !u.session.HideIdentity {
			u.wrapped(pen{textSize, bright}, u.px(cardWidth), viewer.Dotted(viewer.PersonName(id.PatientName), id.PatientID, viewer.Date(id.StudyDate)))
		}
		if obstacle == nil {
			u.wrapped(pen{smallSize, muted}, u.px(cardWidth), "They become a new series of this study on "+destination+". Once there, they cannot be taken back from here.")
		}
		if u.confirm("Send", "Put them into the outbox", obstacle) {
			l.SendToPACS()
			u.kept.dialog = dialog{}
		}
	})
}

package panels

import (
	"image"
	"strings"

	"github.com/AllenDang/cimgui-go/imgui"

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
		u.open(dialog{draw: (*UI).drawLabelImport, labels: true})
	}
	imgui.SameLine()
	if u.sizedButton("Export", width, false, "Write the structures that are shown as files") {
		u.open(dialog{draw: (*UI).drawExport})
	}
	imgui.SameLine()
	if u.sizedButton("Send to PACS", imgui.ContentRegionAvail().X, false, "Send the structures that are shown, as a DICOM SEG") {
		u.open(dialog{draw: (*UI).drawSend})
		l.RefreshOutbox()
	}
}

// open opens a dialog, in place of good news that would hide it, and lists its folder anew.
func (u *UI) open(d dialog) {
	if notice, _, ok := u.session.Notice(); ok && notice.Cause == nil {
		u.session.Dismiss()
	}
	u.kept.dialog, u.exchange.file.listed, u.exchange.folder.listed = d, "", ""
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

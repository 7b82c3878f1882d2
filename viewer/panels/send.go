package panels

import (
	"errors"
	"image"
	"slices"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/api"
	"voxroom/internal/export"
	"voxroom/viewer"
)

func lastParcel(l *viewer.KeptList) (api.Parcel, bool) {
	parcels := l.Outbox().Parcels
	if n := slices.IndexFunc(parcels, api.Parcel.Waiting); n >= 0 {
		return parcels[n], true
	} else if len(parcels) > 0 {
		return parcels[len(parcels)-1], true
	}
	return api.Parcel{}, false
}

func (u *UI) drawParcel(l *viewer.KeptList, p api.Parcel) {
	at, room, tone, text := imgui.CursorScreenPos(), imgui.ContentRegionAvail().X, accent, "On its way to the PACS…"
	switch {
	case !p.Waiting():
		tone, text = plain, "The PACS has "+viewer.Plural(len(p.Structures), "structure")
		if l.ChangedSince(p) {
			tone, text = caution, text+", changed here since"
		}
	case p.Held:
		tone, text = caution, "Held since a backup; send again"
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

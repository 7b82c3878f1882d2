package viewer

import (
	"cmp"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// MaxCompared is the most series that are shown side by side.
const MaxCompared = 8

// comparison ties the series shown side by side to the one that was opened, their leader. They
// share its crosshair, zoom and pan, in patient space.
type comparison struct {
	leader     *Reading // itself, for the one that was opened
	companions []*Reading
	focus      *Reading   // of a leader: the series that gets the keys
	offset     volume.Vec // from a position in the leader to the same anatomy here
	tally      *tally
	maskTally  maskTally
}

// samePerson reports whether two studies are surely one patient's. Blanks never match: where
// neither names an issuer, the name has to vouch for the ID.
func samePerson(a, b patient) bool {
	return a.id != "" && a.birthDate != "" && a.id == b.id && a.birthDate == b.birthDate && a.issuer == b.issuer &&
		(a.issuer != "" || a.name != "" && a.name == b.name)
}

func sameStudy(a, b api.Series) bool { return a.Study == b.Study && patientOf(a) == patientOf(b) }

func mayCompare(a, b api.Series) bool {
	return sameStudy(a, b) || samePerson(patientOf(a), patientOf(b))
}

// Comparable lists the other viewable series of the study and of the patient's other studies, the
// latest study first.
func (r *Reading) Comparable() (rows []api.Series) {
	for _, row := range r.session.Worklist.rows {
		if row.Viewable && row.ID != r.Series.ID && mayCompare(row, r.Series) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b api.Series) int {
		return cmp.Or(cmp.Compare(studied(b), studied(a)), cmp.Compare(a.Study, b.Study), compareSeries(a, b))
	})
	return rows
}

func studied(row api.Series) string { return row.Identity.StudyDate + row.Identity.StudyTime }

// Compared returns the series that was opened, and those shown beside it.
func (r *Reading) Compared() []*Reading {
	return append([]*Reading{r.leader}, r.leader.companions...)
}

// Compares reports whether a series is shown beside this one.
func (r *Reading) Compares(id string) bool {
	return slices.ContainsFunc(r.companions, func(c *Reading) bool { return c.Series.ID == id })
}

// ToggleCompare adds one of the comparable series, or takes it away again.
func (r *Reading) ToggleCompare(id string) {
	if n := slices.IndexFunc(r.companions, func(c *Reading) bool { return c.Series.ID == id }); n >= 0 {
		r.companions[n].close()
		r.companions, r.focus = slices.Delete(r.companions, n, n+1), r
		return
	}
	if len(r.Compared()) == MaxCompared || !slices.ContainsFunc(r.Comparable(), func(row api.Series) bool { return row.ID == id }) {
		return
	}
	r.companions = append(r.companions, newReading(r.session, r.session.Worklist.rows[id], r))
	r.Maximised, r.touched = false, true
	if r.Active == Solid {
		r.Active = Axial
	}
}

// Focused returns the compared series that gets the keys.
func (r *Reading) Focused() *Reading {
	if focus := r.leader.focus; focus.Scan != nil {
		return focus
	}
	return r.leader
}

// Activate gives a pane of this series the keys.
func (r *Reading) Activate(p Pane) {
	r.Touch()
	r.leader.focus = r
	if !r.Flat() {
		r.leader.Active = p
	}
}

// ActivePane returns the pane that gets the keys. Compared series all show that one.
func (r *Reading) ActivePane() Pane {
	if r.Scan != nil && r.Flat() {
		return Axial
	}
	return r.leader.Active
}

// Tile is one pane of one series.
type Tile struct {
	*Reading
	Pane Pane
}

// Tiles returns what to draw: the four panes of one series, or one pane of each that is compared.
// A compared series may have no Scan yet.
func (r *Reading) Tiles() (tiles []Tile) {
	if r.Maximised || r.Flat() && len(r.companions) == 0 {
		return []Tile{{r.Focused(), r.Focused().ActivePane()}}
	}
	if len(r.companions) == 0 {
		return []Tile{{r, Axial}, {r, Coronal}, {r, Sagittal}, {r, Solid}}
	}
	for _, c := range r.Compared() {
		tiles = append(tiles, Tile{c, c.ActivePane()})
	}
	return tiles
}

// sharesFrame reports whether a companion's positions are the leader's. Files with no frame of
// reference share one only as volumes of one study on the same grid.
func (r *Reading) sharesFrame() bool {
	l := r.leader
	if r == l || r.Scan == nil || l.Scan == nil || r.Flat() || l.Flat() {
		return false
	}
	if frame := r.Series.Identity.FrameUID; frame != "" {
		return frame == l.Series.Identity.FrameUID && r.inPatientSpace() && l.inPatientSpace()
	}
	return l.Series.Identity.FrameUID == "" && sameStudy(r.Series, l.Series) && r.Scan.Grid() == l.Scan.Grid()
}

func (r *Reading) inPatientSpace() bool {
	return r.Scan != nil && !r.Flat() && r.Scan.Geometry.Oriented && r.Scan.Geometry.Scaled
}

// linked reports whether a companion follows the leader.
func (r *Reading) linked() bool {
	return r != r.leader && (r.sharesFrame() || r.inPatientSpace() && r.leader.inPatientSpace())
}

// guide returns the series whose crosshair, zoom and pan this one has.
func (r *Reading) guide() *Reading {
	if r.linked() {
		return r.leader
	}
	return r
}

// join puts a companion where the leader is. With no common frame, their middles are taken to meet.
func (r *Reading) join() {
	r.offset = volume.Vec{}
	if !r.sharesFrame() {
		r.offset = r.Scan.Centre().Sub(r.leader.Scan.Centre())
	}
	r.leader.MoveTo(r.leader.Crosshair)
}

// Alignable reports whether the series follows one that it shares no frame with.
func (r *Reading) Alignable() bool { return r.linked() && !r.sharesFrame() }

// Align moves an alignable series against the others, by a step in patient space.
func (r *Reading) Align(step volume.Vec) {
	r.offset = r.offset.Add(step)
	r.leader.MoveTo(r.leader.Crosshair)
}

// comparisonFlags says how a companion stands to the leader.
func (r *Reading) comparisonFlags(p Pane) (flags []string) {
	if r != r.leader && r.Series.Study != r.leader.Series.Study {
		own, leading, when := r.Series.Identity.StudyDate, r.leader.Series.Identity.StudyDate, "Another study"
		if order := cmp.Compare(studied(r.Series), studied(r.leader.Series)); own != "" && leading != "" {
			when = [3]string{"Prior study", when, "Later study"}[1+order]
		}
		flags = append(flags, join(dot, when, r.session.Names(r.Series).Date))
	}
	if r != r.leader && !r.linked() {
		return append(flags, "Not linked")
	}
	if r.Alignable() {
		flags = append(flags, "Not registered: align with Shift+wheel and Shift+drag")
	}
	if len(r.Compared()) > 1 && !r.Flat() {
		stops := r.Stops(p)
		if _, _, scanned := r.Scan.Geometry.Stack().Locate(r.Crosshair); !scanned && stops.Acquired ||
			stops.Onto(r.Crosshair, stops.Nearest(r.Crosshair)).Sub(r.Crosshair).Norm() > r.Scan.Pitch(stops.Direction) && !stops.Acquired {
			flags = append(flags, "No slice at this position; showing the nearest")
		}
	}
	return flags
}

// showsStructures reports whether the leader's structures are drawn on this series.
func (r *Reading) showsStructures() bool {
	return !r.session.HideStructures && (r == r.leader || r.sharesFrame())
}

// overlaid returns the selection to draw on this series: its own, or a leader's in the same frame.
func (r *Reading) overlaid() *Structures {
	if !r.showsStructures() || r.leader.HidePreview {
		return nil
	}
	return r.leader.Structures()
}

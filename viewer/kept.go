package viewer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/explore/edit"
	"voxroom/internal/structure"
)

// Kept is a stored structure as the user has it. Change it through its [KeptList].
type Kept struct {
	Content
	// Layer is its colour and opacity: the user's, or else harmonic ones.
	explore.Layer
	Hidden bool
	// Stored is what the daemon last said of it, without mask and state.
	Stored api.Structure

	volume  int             // of the series; a conflict changes its ID, but never this
	solid   *structure.Mask // what the 3D view shows, which waits for the end of a drag
	preview *structure.Mask // what the slices show while only they have been learnt; else nil
	gauged  gauged
	adopted int  // counts the versions that were saved elsewhere
	awaited bool // another viewer is about to learn its strokes
}

// Content is all of a structure that is saved, and that an undo brings back.
type Content struct {
	Name    string
	Look    explore.Look
	Outline bool
	Review  bool
	edit.Draft
	removed bool
}

// KeptList holds the stored structures of one revision of one series. Every edit and every result of
// work in the background is bound to the list that it began in, so none can reach another series.
type KeptList struct {
	// Trouble says why the structures have not been loaded.
	Trouble error

	r        *Reading
	series   string
	revision int
	arriving bool    // the structures from before this visit have yet to be listed
	all      []*Kept // of every volume, those that were removed too
	selected *Kept
	drawing  bool // a brush is down
	listing  listing
	gauging  bool
	sending  sending
	finder
	learner
}

func newKeptList(r *Reading) *KeptList {
	return &KeptList{r: r, series: r.Series.ID, revision: r.Series.Revision, arriving: r.Series.Edits > 0 || r.session.saves.underWayIn(r.Series.ID)}
}

// current reports whether the list is that of the scan which its reading shows.
func (l *KeptList) current() bool { return l.r.Kept == l && l.r.Scan != nil }

// Editable reports whether the volume that is shown can have structures made and changed.
func (l *KeptList) Editable() bool {
	return l.current() && l.r == l.r.leader && !l.r.Flat() && !l.r.Withdrawn
}

// All returns the structures of the volume that is shown, oldest first.
func (l *KeptList) All() []*Kept {
	return slices.DeleteFunc(slices.Clone(l.all), func(k *Kept) bool { return !l.holds(k) })
}

func (l *KeptList) holds(k *Kept) bool {
	return k != nil && l.current() && !k.removed && k.volume == l.r.Index && k.Mask.Dims() == l.r.Scan.Dims
}

// Selected returns the structure that the tools work on, or nil.
func (l *KeptList) Selected() *Kept {
	if l.holds(l.selected) {
		return l.selected
	}
	return nil
}

// Select chooses the structure that the tools work on.
func (l *KeptList) Select(k *Kept) { l.selected = k }

// SetHidden hides a structure or shows it. That is not saved.
func (l *KeptList) SetHidden(k *Kept, hidden bool) {
	k.Hidden = hidden
	l.reveal()
	l.update()
}

// Label returns a structure's name or, while identity is hidden, its number: a name can say anything.
func (l *KeptList) Label(k *Kept) string {
	if l.r.session.HideIdentity {
		return fmt.Sprint("Structure ", 1+slices.Index(l.All(), k))
	}
	return k.Name
}

// IsCopy reports whether a structure came of a conflict whose other side is still kept.
func (l *KeptList) IsCopy(k *Kept) bool {
	return slices.ContainsFunc(l.all, func(other *Kept) bool { return !other.removed && other.Stored.ID == k.Stored.ConflictOf })
}

// Found is a structure to keep.
type Found struct {
	Name string
	Mask *structure.Mask
	// Method is a word for how it was made.
	Method string
	// Look leaves the colour to the list if it is zero.
	Look   explore.Look
	Review bool
}

// Add keeps structures of a volume of the series, as one step to undo, and selects the last.
func (l *KeptList) Add(volume int, found ...Found) {
	var added []*Kept
	for _, f := range found {
		var names []string
		var looks []explore.Look
		for _, other := range l.all {
			if other.volume == volume && (!other.removed || slices.Contains(added, other)) {
				names, looks = append(names, other.Name), append(looks, other.Look)
			}
		}
		if f.Look == (explore.Look{}) {
			f.Look = explore.NewLook(looks)
		}
		k := &Kept{volume: volume, Content: Content{Name: unique(f.Name, names), Look: f.Look, Review: f.Review, Draft: edit.New(f.Mask), removed: true}}
		k.Stored = api.Structure{Work: api.Work{ID: api.NewID()}, Method: f.Method}
		l.all, l.selected, added = append(l.all, k), k, append(added, k)
	}
	l.change(added, func(k *Kept) { k.removed = false })
}

// AddEmpty adds a structure to draw, and selects it.
func (l *KeptList) AddEmpty(method string) *Kept {
	l.Add(l.r.Index, Found{Name: "Structure", Mask: structure.Empty(l.r.Scan.Dims), Method: method})
	return l.selected
}

func unique(name string, taken []string) string {
	numbered := name
	for n := 2; slices.Contains(taken, numbered); n++ {
		numbered = fmt.Sprint(name, " ", n)
	}
	return numbered
}

// Change changes a structure, saves it, and lets that be undone.
func (l *KeptList) Change(k *Kept, change func(*Content)) {
	l.change([]*Kept{k}, func(k *Kept) { change(&k.Content) })
}

// Rename gives a structure a name, unless that is blank. With more, it goes on from the last renaming,
// and is undone with that.
func (l *KeptList) Rename(k *Kept, name string, more bool) {
	const longest = 200 // the daemon takes a few more, for a number after it
	if letters := []rune(strings.TrimSpace(join("", name))); len(letters) > 0 {
		l.r.History.Together(more, func() {
			l.Change(k, func(c *Content) { c.Name = string(letters[:min(len(letters), longest)]) })
		})
	}
}

// Remove deletes a structure.
func (l *KeptList) Remove(k *Kept) { l.Change(k, func(c *Content) { c.removed = true }) }

func (l *KeptList) change(structures []*Kept, change func(*Kept)) {
	other, adopted := map[*Kept]Content{}, map[*Kept]int{}
	structures = slices.DeleteFunc(slices.Clone(structures), func(k *Kept) bool {
		other[k], adopted[k] = k.Content, k.adopted
		change(k)
		return k.Content == other[k]
	})
	if len(structures) == 0 {
		return
	}
	show := func() {
		for _, k := range structures {
			k.preview, k.awaited = nil, false
			l.save(k)
		}
		l.update()
	}
	if show(); l.r.Kept != l {
		return
	}
	// Learning changes a structure after the step, so what an undo puts away is what a redo needs.
	swap := func() {
		if slices.ContainsFunc(structures, func(k *Kept) bool { return k.adopted != adopted[k] }) {
			l.r.session.notify(overtakenNotice, nil)
			return
		}
		for _, k := range structures {
			k.Content, other[k], k.Hidden = other[k], k.Content, false
		}
		l.r.ShowVolume(structures[0].volume)
		show()
	}
	l.r.Touch()
	l.reveal()
	l.r.History.Record(swap, swap)
}

// reveal undoes what hides all structures, as a change is meant to be seen.
func (l *KeptList) reveal() { l.r.session.HideStructures, l.r.ImageOnly = false, false }

// GoTo moves the crosshair to a voxel of a mask near its middle.
func (l *KeptList) GoTo(mask *structure.Mask) {
	box, least := mask.Bounds(), math.Inf(1)
	g := &l.r.Scan.Geometry
	middle := g.Position(float64(box.Low[0]+box.High[0]-1)/2, float64(box.Low[1]+box.High[1]-1)/2, (box.Low[2]+box.High[2])/2)
	nearest := l.r.Crosshair
	for v := range mask.Voxels(1 + mask.Count()>>16) {
		if p := g.Position(float64(v[0]), float64(v[1]), v[2]); p.Sub(middle).Norm() < least {
			nearest, least = p, p.Sub(middle).Norm()
		}
	}
	l.r.MoveTo(nearest)
}

// failed tells the user of an error, and reports whether there was one.
func (l *KeptList) failed(err error) bool {
	if err != nil {
		l.r.session.notify("A structure could not be found", err)
	}
	return err != nil
}

// update starts the work that is due, and hands the views what to draw.
func (l *KeptList) update() {
	if !l.current() || l.r != l.r.leader {
		return
	}
	l.follow()
	l.learn()
	l.gauge()
	l.find()

	r, all := l.r, l.All()
	looks, shapes := make([]explore.Look, len(all)), make([]explore.Shape, len(all))
	for n, k := range all {
		looks[n], shapes[n] = k.Look, k.gauged.shape
	}
	r.SliceMasks, r.SolidMasks, r.HidePreview = nil, nil, l.mode != Nodes
	for n, layer := range explore.Harmonise(looks, shapes) {
		k := all[n]
		if k.Layer = layer; !l.drawing || k.solid == nil {
			k.solid = k.Mask
		}
		if k.Hidden {
			continue
		}
		drawn := explore.MaskLayer{Mask: k.Mask, Layer: layer, Outline: k.Outline}
		if k.preview != nil {
			drawn.Mask = k.preview
		}
		r.SliceMasks = append(r.SliceMasks, drawn)
		if drawn.Mask = k.solid; k.solid.Count() > 0 {
			r.SolidMasks = append(r.SolidMasks, drawn)
		}
	}
	if region := l.Region().Mask; region != nil && l.mode == Regions {
		drawn := explore.MaskLayer{Mask: region, Layer: explore.Harmonise([]explore.Look{explore.NewLook(looks)}, []explore.Shape{{}})[0]}
		r.SliceMasks, r.SolidMasks = append(r.SliceMasks, drawn), append(r.SolidMasks, drawn)
	}
	r.SliceMasks = append(r.SliceMasks, l.marks()...)
}

// busy reports whether structures are still being loaded, found, learnt or measured.
func (l *KeptList) busy() bool {
	return l.listing.asking || l.gauging || l.learning || l.searching || l.keeping
}

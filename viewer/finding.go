package viewer

import (
	"fmt"
	"math"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/explore/edges"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/explore/wand"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Mode is the way in which the user is working on structures.
type Mode int

// The modes.
const (
	Nodes   Mode = iota // the tree, or the curves
	Regions             // one click and the wheel
	Strokes
	List // the stored structures
)

// finder is the mode, and the state of one click and the wheel.
type finder struct {
	mode      Mode
	chosen    bool // by the user
	click     *click
	searching bool
	keeping   bool
}

type click struct {
	scan    *slice.Scan
	at      volume.Vec
	regions *wand.Regions // nil until they are found
	// step is the region that is wanted, counted from the likeliest while there are none.
	step, shown int
	mask        *structure.Mask
	measures    string
}

// Mode returns the mode.
func (l *KeptList) Mode() Mode { return l.mode }

// SetMode changes the mode, and puts down a tool of the last.
func (l *KeptList) SetMode(mode Mode) {
	if s := l.r.session; mode != l.mode {
		switch s.Tool.(type) {
		case *Brush, *Scissors, *Crop:
			s.Tool = nil
		}
	}
	if k := l.Selected(); mode == Strokes && l.mode != Strokes && k != nil && !k.Learning() { // a stroke would change it
		l.selected = nil
		if classes := l.Classes(); len(classes) > 0 {
			l.selected = classes[0]
		}
	}
	l.mode, l.chosen = mode, true
	l.reveal()
	l.update()
}

// Ready reports whether the volume and its analysis are both there, as finding structures needs.
func (l *KeptList) Ready() bool {
	return l.Editable() && l.r.Scan.Missing() == 0 && l.r.Structures() != nil
}

// voxelAt returns the voxel of a grid that is nearest to a patient position.
func voxelAt(grid volume.Grid, patient volume.Vec) (voxel [3]int) {
	for axis, at := range grid.ToVoxel(patient) {
		voxel[axis] = min(max(int(math.Round(at)), 0), grid.Dims[axis]-1)
	}
	return voxel
}

// Click seeks the regions around a patient position. Unless anew is set, a click within the region
// that is shown leaves it, so that the user can look through it.
func (l *KeptList) Click(patient volume.Vec, anew bool) {
	if l.mode != Regions || !l.Editable() {
		return
	}
	i, j, k, scanned := l.r.Scan.Voxel(patient)
	if shown := l.Region().Mask; scanned && (anew || shown == nil || !shown.At(i, j, k)) {
		l.reveal()
		l.setClick(&click{scan: l.r.Scan, at: patient})
	}
}

func (l *KeptList) setClick(other *click) {
	swap := func() {
		l.click, other = other, l.click
		l.update()
	}
	swap()
	l.r.History.Record(swap, swap)
}

// Region is what one click and the wheel have come to.
type Region struct {
	Clicked  bool
	Mask     *structure.Mask // nil while there is none
	Measures string
	// Step is its place among Steps regions, from 0 for the smallest. Waiting means that it is not yet the one shown.
	Step, Steps int
	Waiting     bool
}

// Region returns the region that is shown.
func (l *KeptList) Region() Region {
	switch c := l.click; {
	case c == nil || c.scan != l.r.Scan:
		return Region{}
	case c.regions == nil:
		return Region{Clicked: true, Waiting: true}
	default:
		return Region{true, c.mask, c.measures, c.step, c.regions.Count(), c.shown != c.step}
	}
}

// Widen moves on to a larger region or tree node, by so many steps, or to a smaller if they are negative.
func (l *KeptList) Widen(steps int) {
	if c := l.click; l.mode == Regions && c != nil {
		c.moveTo(c.step + steps)
		l.update()
	}
	if s := l.r.Structures(); l.mode == Nodes && s != nil && !s.UsesCurves() {
		for range steps {
			s.Widen()
		}
		for range -steps {
			s.Narrow()
		}
	}
}

func (c *click) moveTo(step int) {
	if c.step = step; c.regions != nil {
		c.step = max(min(step, c.regions.Count()-1), 0)
	}
}

// find takes the next step towards the region that is wanted.
func (l *KeptList) find() {
	if l.click != nil && l.click.scan != l.r.Scan {
		l.click = nil // so that the last volume's voxels can be freed
	}
	c, s := l.click, l.r.session
	if l.searching || !l.Region().Waiting || !l.Ready() {
		return
	}
	l.searching = true
	atlas, regions, step, unit := l.r.Structures().Atlas, c.regions, c.step, l.r.Unit()
	s.active.Go(func() {
		var mask *structure.Mask
		var figures quantify.Figures
		var err error
		if regions != nil {
			mask = regions.Mask(step).FromGrid(&c.scan.Header)
			figures = quantify.Whole(c.scan.Volume, mask)
		} else {
			var even *volume.Volume
			if even, err = c.scan.Evenly(); err == nil {
				regions = wand.Find(even, atlas.Analysis, atlas.Codes, voxelAt(even.Grid(), c.at))
			}
		}
		s.post(s.ctx, func() {
			switch l.searching = false; {
			case l.failed(err):
				l.click = nil
			case mask != nil:
				c.mask, c.shown = mask, step
				c.measures = Dotted(quantify.Bulk(figures.Volume, c.scan.Geometry.Known), meanOf(quantify.Number(figures.Mean), unit))
			case regions.Count() == 0:
				c.regions, c.step = regions, 0
			default:
				c.regions, c.shown = regions, -1
				c.moveTo(regions.Likeliest + c.step)
			}
		})
	})
}

// CanKeep reports whether anything is shown that [KeptList.Keep] would store.
func (l *KeptList) CanKeep() bool {
	if l.keeping || !l.Ready() {
		return false
	}
	region := l.Region()
	return l.mode == Regions && region.Mask != nil && !region.Waiting || l.mode == Nodes && len(l.r.Structures().Table().Layers)+len(l.shownNamed()) > 0
}

// Keeping reports whether what was shown is still on its way into the list.
func (l *KeptList) Keeping() bool { return l.keeping }

// shownNamed returns those of the model's named structures that are shown.
func (l *KeptList) shownNamed() (found []Found) {
	for _, row := range l.r.NamedRows() {
		if row.Research {
			row.Name += " (research)"
		}
		if row.Shown && row.Mask != nil && row.Mask.Count() > 0 {
			found = append(found, Found{Name: row.Name, Mask: row.Mask, Method: "model", Look: explore.Look{Colour: row.Colour, Opacity: row.Opacity}})
		}
	}
	return found
}

// shownCodes returns the nodes or curves that are shown, one for each layer, as yet without masks.
func (l *KeptList) shownCodes() []Found {
	s := l.r.Structures()
	found := make([]Found, len(s.Table().Layers))
	for n, layer := range s.Table().Layers {
		found[n] = Found{Name: fmt.Sprint("Curve ", n+1), Method: "curve", Look: explore.Look{Colour: layer.Colour, Opacity: layer.Opacity}}
	}
	for _, row := range l.r.TreeRows() {
		if codes := s.Atlas.Nodes[row.ID].Codes; !s.UsesCurves() && !s.IsSplit(row.ID) && len(codes) > 0 && s.Table().LayerOf[codes[0]] > 0 {
			f := &found[s.Table().LayerOf[codes[0]]-1]
			f.Name, f.Method = row.Name, "tree"
		}
	}
	return found
}

// Keep stores what is shown, on the scanner's grid, and turns to the list.
func (l *KeptList) Keep() {
	if !l.CanKeep() {
		return
	}
	r, s := l.r, l.r.Structures()
	if l.mode == Regions {
		r.History.Together(false, func() {
			l.Add(r.Index, Found{Name: "Region", Mask: l.click.mask, Method: "click"})
			l.setClick(nil)
		})
		l.SetMode(List)
		return
	}
	l.keeping = true
	scan, index, atlas, table, found, named := r.Scan, r.Index, s.Drawn(), s.Table(), l.shownCodes(), l.shownNamed()
	r.session.work(l.series, func() func() {
		var err error
		for n := 0; n < len(found) && err == nil; n++ {
			var member [analysis.MaxCodes]bool
			for code, layer := range table.LayerOf {
				member[code] = int(layer) == n+1
			}
			found[n].Mask, err = edges.FromLabels(scan.Volume, atlas.Grid.Dims, atlas.Codes, &member)
		}
		return func() {
			if l.keeping = false; !l.failed(err) {
				l.Add(index, slices.DeleteFunc(append(named, found...), func(f Found) bool { return f.Mask.Count() == 0 })...)
				l.mode, l.chosen, s.named.ticked = List, true, make([]bool, len(atlas.Structures))
			}
		}
	})
}

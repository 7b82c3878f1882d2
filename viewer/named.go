package viewer

import (
	"cmp"
	"context"
	"slices"

	"voxroom/internal/explore"
	"voxroom/internal/explore/brain"
	"voxroom/internal/explore/edges"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/preset"
	"voxroom/internal/structure"
)

// named is the structures that a model names, as the user has them. Each is found when first shown.
type named struct {
	ticked   []bool // nil until the user chooses; never changed in place
	found    map[int]*finding
	research bool // the user has asked for research output
}

// finding is empty until a structure has been found.
type finding struct {
	mask    *structure.Mask
	figures quantify.Figures
	failed  bool
}

// NamedRow is one of the structures that the model names.
type NamedRow struct {
	Index             int
	Name              string
	Definition        string
	Measures          string
	explore.MaskLayer // Mask is nil until it has been found
	Shown, Research   bool
}

func (s *Structures) isResearch(n int) bool {
	return s.Atlas.Research && s.Atlas.Structures[n].Classes != nil
}

// ticks says which named structures are shown. The model's own choice holds only until the user
// shows anything else.
func (r *Reading) ticks(s *Structures) []bool {
	if s.named.ticked != nil {
		return s.named.ticked
	}
	ticks := make([]bool, len(s.Atlas.Structures))
	if cmp.Or(s.Atlas.View.Mode, preset.Standouts) != preset.Standouts && len(r.SliceMasks) == 0 && (r.HidePreview || len(s.Table().Layers) == 0) {
		for n, definition := range s.Atlas.Structures {
			ticks[n] = definition.Shown && !s.isResearch(n)
		}
	}
	return ticks
}

// ticksToChange returns a copy of the ticks. An organ that only the model chose is left out: it would
// cover the slices, and whatever the user is about to show in it.
func (r *Reading) ticksToChange(s *Structures) []bool {
	ticks := slices.Clone(r.ticks(s))
	for n, definition := range s.Atlas.Structures {
		ticks[n] = ticks[n] && (s.named.ticked != nil || definition.Organ == "")
	}
	return ticks
}

// NamedRows lists the structures that the model names, less research output that nobody has asked for.
func (r *Reading) NamedRows() (rows []NamedRow) {
	s := r.Structures()
	if s == nil {
		return nil
	}
	const veil = 0.2 // an organ's opacity while there is something to see in it
	ticks := r.ticks(s)
	for n, shown := range ticks {
		definition := s.Atlas.Structures[n]
		row := NamedRow{Index: n, Name: join("", definition.Name), Definition: define(definition, r.Unit()), Shown: shown, Research: s.isResearch(n)}
		if row.Research && !s.named.research {
			continue
		}
		row.Colour, _ = definition.RGB() // checked with the model file
		row.Opacity = cmp.Or(float32(definition.Opacity), 1)
		if definition.Organ != "" && (slices.Contains(ticks[:n], true) || slices.Contains(ticks[n+1:], true) || len(r.SolidMasks) > 0) {
			row.Opacity = min(row.Opacity, veil)
		}
		if shown && s.named.found[n] == nil && r.Scan.Missing() == 0 {
			r.find(s, n)
		}
		switch found := s.named.found[n]; {
		case found != nil && found.failed:
			row.Measures = "failed"
		case found == nil || found.mask == nil:
		case found.mask.Count() == 0 && definition.Organ != "":
			row.Mask, row.Measures = found.mask, "not found"
		case found.mask.Count() == 0:
			row.Mask, row.Measures = found.mask, "none"
		default:
			row.Mask, row.Measures = found.mask, quantify.Bulk(found.figures.Volume, r.Scan.Geometry.Known)
		}
		rows = append(rows, row)
	}
	return rows
}

func define(s preset.Structure, unit string) string {
	bound := func(word string, value *float64) string {
		if value == nil {
			return ""
		}
		return join(" ", word, quantify.Number(*value), unit)
	}
	if s.Organ != "" {
		return "Found by its shape and values, to look at: its edge and volume are rough"
	}
	if s.Classes != nil {
		return "What the model's network takes for: " + join(", ", slices.Clone(s.Classes)...)
	}
	return join(" ", "The body's values", bound("from", s.Low), bound("up to", s.High))
}

// ToggleNamed shows or hides a named structure.
func (r *Reading) ToggleNamed(n int) {
	s := r.Structures()
	ticks := r.ticksToChange(s)
	ticks[n] = !r.ticks(s)[n]
	r.setNamed(s, ticks, s.named.research)
}

// Research reports whether the model has research output, and whether the user has asked for it.
func (r *Reading) Research() (exists, asked bool) {
	s := r.Structures()
	for n := 0; s != nil && n < len(s.Atlas.Structures); n++ {
		if s.isResearch(n) {
			return true, s.named.research
		}
	}
	return false, false
}

// ToggleResearch shows the model's research output, or hides it again.
func (r *Reading) ToggleResearch() {
	s := r.Structures()
	ticks := r.ticksToChange(s)
	for n := range ticks {
		if s.isResearch(n) {
			ticks[n] = !s.named.research
		}
	}
	r.setNamed(s, ticks, !s.named.research)
}

func (r *Reading) setNamed(s *Structures, ticked []bool, research bool) {
	set := func(ticked []bool, research bool) func() {
		return func() { s.named.ticked, s.named.research = ticked, research }
	}
	r.History.Record(set(s.named.ticked, s.named.research), set(ticked, research))
	set(ticked, research)()
	r.session.HideStructures, r.ImageOnly = false, false
}

// withNamed returns the named structures that are shown and have been found, with more layers on top.
func (r *Reading) withNamed(more []explore.MaskLayer) (layers []explore.MaskLayer) {
	for _, row := range r.NamedRows() {
		if row.Shown && row.Mask != nil && row.Mask.Count() > 0 {
			layers = append(layers, row.MaskLayer)
		}
	}
	return append(layers, more...)
}

// withTicked is withNamed for the slices. What nobody has asked for stays off them, where a pale
// speck could pass for a finding.
func (r *Reading) withTicked(more []explore.MaskLayer) []explore.MaskLayer {
	if s := r.Structures(); s == nil || s.named.ticked == nil {
		return more
	}
	return r.withNamed(more)
}

// tintsMIP reports whether all that is shown is the model's own choice, on a scan that is read as a MIP.
// Surfaces would hide what is fainter than their threshold: a small lesion, or a narrowed vessel.
func (r *Reading) tintsMIP() bool {
	s := r.Structures()
	return s != nil && s.Atlas.View.Mode == preset.MIP && s.named.ticked == nil && len(r.SolidMasks) == 0 && slices.Contains(r.ticks(s), true)
}

// findingNamed reports whether a named structure that is shown has yet to be found.
func (r *Reading) findingNamed() bool {
	return slices.ContainsFunc(r.NamedRows(), func(row NamedRow) bool { return row.Shown && row.Measures == "" })
}

func (r *Reading) showsResearch() bool {
	return r.showsStructures() && slices.ContainsFunc(r.leader.NamedRows(), func(row NamedRow) bool { return row.Shown && row.Research })
}

func (r *Reading) find(s *Structures, n int) {
	if s.named.found == nil {
		s.named.found = map[int]*finding{}
	}
	waiting, result := &finding{}, finding{}
	s.named.found[n] = waiting
	session, scan, atlas := r.session, r.Scan.Volume, s.Atlas
	session.try("A structure could not be found", func(ctx context.Context) (err error) {
		switch definition := &atlas.Structures[n]; {
		case definition.Organ == preset.Brain:
			if result.mask, err = brain.Find(scan); err != nil {
				return err
			}
		case definition.Classes == nil:
			result.mask = atlas.InRange(scan, definition)
		default:
			classes, member := make([]byte, len(atlas.Codes)), definition.ClassTable(atlas.Classes)
			if err := session.daemon.ReadClasses(ctx, s.id, classes); err != nil {
				return err
			}
			if result.mask, err = edges.FromLabels(scan, atlas.Grid.Dims, classes, &member); err != nil {
				return err
			}
		}
		result.figures = quantify.Whole(scan, result.mask)
		session.post(ctx, func() { *waiting = result })
		return nil
	}, func() { waiting.failed = true })
}

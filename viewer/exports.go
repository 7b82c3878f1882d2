package viewer

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/export"
	"voxroom/viewer/sheet"
)

// Exportable returns the structures that an export or a parcel holds: those that are shown and have voxels.
func (l *KeptList) Exportable() []*Kept {
	return slices.DeleteFunc(l.All(), func(k *Kept) bool { return k.Hidden || k.Mask.Count() == 0 })
}

// CannotExport says what an export in a format would have to wait for, or why there can be none.
func (l *KeptList) CannotExport(format export.Format) error {
	switch saves := &l.r.session.saves; {
	case len(l.Exportable()) == 0:
		return errors.New("no kept structure is shown")
	case l.r.session.exporting:
		return errors.New("an export is under way")
	case l.learning || l.keeping || format.NeedsSamples() && l.r.Scan.Missing() > 0:
		return errors.New("the images or structures are not complete yet")
	case format == export.SEG:
		if err := export.CanSEG(&l.r.Scan.Header, l.r.Series.Identity); err != nil {
			return err
		} else if saves.underWay() > 0 {
			return errors.New("edits are still being saved")
		} else if err := saves.refusalIn(l.series); err != nil {
			return fmt.Errorf("an edit could not be saved: %w", err)
		}
	}
	return nil
}

// Export writes the structures as they are shown now into a new folder in dir.
func (l *KeptList) Export(dir string, formats []export.Format, finish mesh.Finish) {
	r := l.r
	set := &export.Set{Series: r.Series, Volume: r.Scan.Volume}
	for _, k := range l.Exportable() {
		one := export.Structure{Structure: k.Stored, Voxels: k.Mask}
		one.Name, one.Colour, one.Review, one.Volume = l.Label(k), k.Colour.Bytes(), k.Review, k.volume
		set.Structures = append(set.Structures, one)
	}
	options, s := export.Options{Formats: formats, Finish: finish, Draw: sheet.Drawer(r.Window, r.Invert)}, r.session
	s.export(func() (string, error) { return set.Write(s.ctx, s.daemon, dir, options) })
}

// Previewed counts the nodes or curves that are chosen.
func (r *Reading) Previewed() int {
	if r.Structures() == nil {
		return 0
	}
	return len(r.structures.Table().Layers)
}

// ExportPreviews writes the surfaces of the nodes or curves that are chosen into a new folder in dir.
func (r *Reading) ExportPreviews(dir string, finish mesh.Finish) {
	atlas, s := r.structures.Drawn(), r.session
	previews := &export.Previews{Series: r.Series.ID, Grid: atlas.Grid, Codes: atlas.Codes, Members: make([][analysis.MaxCodes]bool, r.Previewed())}
	for code, layer := range r.structures.Table().LayerOf {
		if layer > 0 {
			previews.Members[layer-1][code] = true
		}
	}
	s.export(func() (string, error) { return previews.Write(s.ctx, s.daemon, dir, finish) })
}

// export writes in the background. The window does not close until it is done.
func (s *Session) export(write func() (folder string, err error)) {
	s.exporting = true
	s.work("", func() func() {
		folder, err := write()
		return func() {
			if s.exporting = false; err != nil {
				s.notify("Nothing was exported", err)
			} else {
				s.notices = append(s.notices, Notice{Title: "Exported to " + folder, discreet: "Exported to " + filepath.Base(folder)})
			}
		}
	})
}

// Exporting reports whether files are being written.
func (s *Session) Exporting() bool { return s.exporting }

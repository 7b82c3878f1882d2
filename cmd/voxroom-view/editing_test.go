package main

import (
	"image"
	"slices"
	"testing"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/viewertest"
)

func TestCorrectionsReachTheStoreThroughUndoAConflictAndAChangeOfPatient(t *testing.T) {
	s := newSite(t)
	s.receive(dicom(synth.Phantom(synth.AxialGrid([3]int{48, 48, 12}, volume.Vec{4, 4, 4})), volume.Identity{PatientName: "Roe^Richard", Accession: "A2"}))
	richard := s.find(func(row api.Series) bool { return row.State == api.Ready })
	s.receive(dicom(viewertest.Phantom(backwards()), jane))
	row := s.find(func(row api.Series) bool { return row.ID != richard.ID && row.State == api.Ready })
	d := &reading{desktop: newDesktop(t, s.socket), site: s, row: row}
	d.await("the structures", hasStructuresInEveryPane)

	d.do("key b")
	d.drag(-40, -20, -20, -20)
	d.awaitStored("a-")
	d.drag(20, 30, 40, 30)
	d.awaitStored("ab")
	d.do("key e")
	d.drag(-30, -30, -30, -10)
	d.awaitStored("-b")
	d.do("key ctrl+z")
	theirs := d.awaitStored("ab")[0]

	// The viewer's next edit waits, and meanwhile another client changes the same structure.
	s.stop()
	d.drag(30, 20, 30, 40)
	d.do("key Next")
	d.await("no image", func(p image.Image) bool { return !showsThePhantom(p) })
	d.whileStopped(func() {
		s.serve()
		theirs.Name = "Theirs"
		_, err := s.client.SaveStructure(t.Context(), theirs)
		must(t, err)
	})
	if both := d.awaitStored("ab", "a-"); both[0].Name != "Theirs" || both[1].ConflictOf != theirs.ID {
		t.Errorf("%q, and a copy of %q", both[0].Name, both[1].ConflictOf)
	}
	d.await("the other patient", func(p image.Image) bool { return !showsThePhantom(p) && inked(p, axial.Inset(80)) > 2000 })
	d.do("key ctrl+z; key ctrl+y")
	d.stop()
	d.awaitStored("ab", "a-")
	if list, err := s.client.StructureHistory(t.Context(), richard.ID); err != nil || len(list) > 0 {
		t.Errorf("the other patient has %d structures (%v)", len(list), err)
	}
}

// awaitStored waits until the daemon's structures hold these of two places: a on the patient's right, and b on the left.
func (d *reading) awaitStored(want ...string) (stored []api.Structure) {
	d.t.Helper()
	eventually(d.t, "the structures to be saved", func() bool {
		list, err := d.site.client.Structures(d.t.Context(), d.row.ID)
		must(d.t, err)
		header, err := d.site.client.Header(d.t.Context(), api.VolumeRef{Series: d.row.ID, Revision: d.row.Revision})
		must(d.t, err)
		got := make([]string, len(list))
		for n := range list {
			list[n], err = d.site.client.Structure(d.t.Context(), list[n].ID)
			must(d.t, err)
			var mask structure.Mask
			must(d.t, mask.UnmarshalBinary(list[n].Mask))
			holds := func(name string, patient volume.Vec) string {
				if v := header.Grid().ToVoxel(patient); mask.At(int(v[0]+0.5), int(v[1]+0.5), int(v[2]+0.5)) {
					return name
				}
				return "-"
			}
			got[n] = holds("a", volume.Vec{-30, -20, 0}) + holds("b", volume.Vec{30, 30, 0})
		}
		stored = list
		return slices.Equal(got, want)
	})
	return stored
}

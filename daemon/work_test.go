package daemon_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"voxroom/ingest/nifti"
	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// trail returns the actions that the audit trail has for a series.
func (s *site) trail(series string) (actions []string) {
	records, err := s.client.Audit(s.t.Context(), time.Time{}, series)
	must(s.t, err)
	for _, record := range records {
		actions = append(actions, record.Action)
	}
	return actions
}

func TestOpenViewersSeeWorkFollowLateSlices(t *testing.T) {
	s := newSite(t)
	sc := scan{seed: 1, slices: 8}
	s.send("ct", sc, 3, 4, 5, 6)
	row := s.start().await("ct:ready:1")["ct"]
	told := make(chan api.Series, 100)
	go s.client.Events(t.Context(), func(e api.Event) { told <- e.Series[0] }) //nolint:errcheck // it ends with the test
	<-told

	before, err := s.fetch(row)
	must(t, err)
	// Each voxel's value follows from its place in the patient, so this picks places.
	picked := func(v *volume.Volume) *structure.Mask {
		return structure.Where(v.Dims, func(i, j, k int) bool {
			value := v.Value(i, j, k, 0)
			return value >= 907 && value < 1400 && math.Mod(value, 7) < 3
		})
	}
	mask, _ := picked(before).MarshalBinary()
	saved, err := s.client.SaveStructure(t.Context(), api.Structure{Work: newWork(row), Mask: mask})
	must(t, err)
	points := []volume.Vec{{1, 2, 3}, {4, 5, 6}}
	_, err = s.client.SaveMeasurement(t.Context(), api.Measurement{Work: newWork(row), Shape: api.Length, Points: points})
	must(t, err)
	for row.Edits < 2 {
		row = <-told
	}
	if row.Structures != 1 || row.Measurements != 1 {
		t.Errorf("viewers were told %+v", row)
	}

	s.send("ct", sc, 0, 1, 2, 7)
	after, err := s.fetch(s.await("ct:ready:2")["ct"])
	must(t, err)
	got, err := s.client.Structure(t.Context(), saved.ID)
	var carried structure.Mask
	if must(t, errors.Join(err, carried.UnmarshalBinary(got.Mask))); !got.Review || got.Revision != 2 || carried.Count() == 0 || !carried.Equal(picked(after)) {
		t.Errorf("%+v has %d voxels, want %d at the same places", got.Work, carried.Count(), picked(after).Count())
	}
	if all, err := s.client.Measurements(t.Context(), row.ID); err != nil || !all[0].Review || all[0].Revision != 2 || !slices.Equal(all[0].Points, points) {
		t.Errorf("the measurements are %+v, %v", all, err)
	}
	if listed := s.run("structures", row.ID); strings.Count(listed, "needs review") != 2 {
		t.Errorf("the command prints\n%s", listed)
	}
}

func TestWorkOutlastsAnalysisWithAnotherModel(t *testing.T) {
	long(t)
	s := newSite(t)
	s.send("ct", scan{seed: 1, slices: 4})
	row := s.start().await("ct:ready:1")["ct"]
	kept := s.draw(row, "liver")
	_, err := s.client.SetModel(t.Context(), row.ID, "ct-limb")
	must(t, err)
	if again := s.await("ct:ready:1")["ct"]; again.Model == row.Model || again.Analysis == row.Analysis {
		t.Fatalf("it was not analysed again: %+v", again)
	}
	s.wantStructure(kept)
}

func TestCommandBringsBackWhatWasDeletedOrChanged(t *testing.T) {
	long(t)
	s := newSite(t)
	s.send("ct", scan{seed: 1, slices: 4})
	row := s.start().await("ct:ready:1")["ct"]
	first := s.draw(row, "liver\x1b[2J")
	second := first
	second.Name, second.Mask = "spoilt", speckles(row.Dims, 99)
	_, err := s.client.SaveStructure(t.Context(), second)
	must(t, err)
	if listed := s.run("structures", row.ID, "--restore", first.ID+"@1"); !strings.Contains(listed, "liver [2J") {
		t.Errorf("the command prints %q", listed)
	}
	_, err = s.client.DeleteStructure(t.Context(), first.ID, 3)
	must(t, err)
	if now, all := s.run("structures", row.ID), s.run("structures", row.ID, "--all"); strings.Contains(now, "liver") || !strings.Contains(all, "deleted") {
		t.Errorf("after the deletion:\n%s%s", now, all)
	}
	s.run("structures", row.ID, "--restore", first.ID)
	first.Version = 5
	s.wantStructure(first)
	if s.command("structures", row.ID, "--restore", first.ID).Run() == nil {
		t.Error("what is not deleted was restored")
	}
}

func TestBadEditsAreRefusedWithTheReason(t *testing.T) {
	long(t)
	s := newSite(t)
	s.send("ct", scan{seed: 1, slices: 4})
	row := s.start().await("ct:ready:1")["ct"]
	work := api.Structure{Work: newWork(row), Mask: speckles(row.Dims, 1)}
	sound, _ := json.Marshal(work)
	at, series := "/v1/structures/"+work.ID, "/v1/series/"+row.ID
	with := func(field string) string { return fmt.Sprintf("%s,%s}", sound[:len(sound)-1], field) }
	must(t, os.WriteFile(s.dir+"/large", make([]byte, 2<<20), 0o600))
	for _, c := range [][4]string{
		{"random hexadecimal", "PUT", "/v1/structures/Zebulon", with(`"id":""`)},
		{"the same in the address", "PUT", "/v1/structures/" + api.NewID(), string(sound)},
		{"not the JSON", "PUT", at, string(sound[:40])},
		{"longer than 256", "PUT", at, with(`"name":"` + strings.Repeat("é", 257) + `"`)},
		{"opacity", "PUT", at, with(`"opacity":2`)},
		{"not a mask", "PUT", at, with(`"mask":null`)},
		{"no such series", "PUT", at, with(`"volume":1`)},
		{"with 2 points", "PUT", "/v1/measurements/" + work.ID, with(`"shape":"length","points":[[0,0,0]]`)},
		{"larger than 1 MiB", "PUT", "/v1/measurements/" + work.ID, "@" + s.dir + "/large"},
		{"which version", "DELETE", at, ""},
		{"no such structure", "DELETE", at + "?version=1", ""},
		{"three spacings", "PUT", series + "/spacing", "[1, 1]"},
		{"give its spacing", "PUT", series + "/spacing", "[1, 1, 1]"},
		{"format must be", "POST", series + "/exports", `{"format":"Zebulon"}`},
		{"their IDs", "POST", series + "/exports", `{"format":"stl","structures":["Zebulon"]}`},
	} {
		if got := s.curl(c[2], "-X", c[1], "--data-binary", c[3]); !strings.Contains(got, c[0]) || got[len(got)-3] != '4' {
			t.Errorf("got %q, want %q", got, c[0])
		}
	}
	if trail := s.trail(row.ID); !slices.Equal(trail, []string{"import"}) {
		t.Errorf("the trail is %q", trail)
	}
}

func TestEnteredSpacingIsKept(t *testing.T) {
	long(t)
	s := newSite(t)
	v := scan{seed: 1, slices: 4}.volume()
	v.Geometry.Known = volume.Known{}
	must(t, nifti.Write(s.drop+"/block.nii", v))
	id, mm := s.start().await("block.nii:ready:1")["block.nii"].ID, volume.Vec{5e-6, 5e-6, 3e-5}
	must(t, s.client.SetSpacing(t.Context(), id, mm))
	s.kill()
	if row, err := s.start().client.Series(t.Context(), id); err != nil || row.Spacing != mm {
		t.Errorf("the row is %+v, %v", row, err)
	}
}

func TestPreviewLiesRightAndIsNoViewing(t *testing.T) {
	long(t)
	s := newSite(t)
	grid := volume.Grid{Dims: [3]int{300, 131, 3}, Steps: [3]volume.Vec{{-1, 0, 0}, {0, 0, 1}, {0, 2, 0}}, Known: volume.Known{Oriented: true, Scaled: true}}
	v, value := volume.New(grid, volume.Float32), func(p volume.Vec) float64 { return p[0] + 1e3*p[2] + 1e6*p[1] }
	for n := range v.Voxels() {
		volume.Samples[float32](v.Data)[n] = float32(value(v.Geometry.Position(float64(n%300), float64(n/300%131), n/300/131)))
	}
	must(t, nifti.Write(s.drop+"/a.nii", v))
	var row api.Series
	s.start().eventually("the series", func() bool {
		rows, _ := s.client.List(t.Context())
		row = append(rows, row)[0]
		return row.Viewable
	})
	small, err := s.client.Preview(t.Context(), api.VolumeRef{Series: row.ID, Revision: 1})
	must(t, err)
	if must(t, small.Validate()); small.Dims != [3]int{100, 66, 1} || small.Geometry.Origins[0][1] != 2 {
		t.Fatalf("the preview is %+v", small.Header)
	}
	for n := range small.Voxels() {
		if got, want := small.Value(n%100, n/100, 0, 0), value(small.Geometry.Position(float64(n%100), float64(n/100), 0)); got != want {
			t.Fatalf("pixel %d is %v, want %v", n, got, want)
		}
	}
	must(t, s.client.RecordExport(t.Context(), row.ID, api.Export{Format: "png"}))
	_, err = s.fetch(row)
	if trail := s.trail(row.ID); err != nil || !slices.Equal(trail, []string{"import", "export", "view"}) {
		t.Errorf("the trail is %q, %v", trail, err)
	}
}

// BenchmarkSave times saving and reading, through the socket, a liver's worth of a 512×512×300 CT.
func BenchmarkSave(b *testing.B) {
	s := newSite(b)
	grid := volume.IndexGrid([3]int{512, 512, 300})
	must(b, nifti.Write(s.dir+"/ct.nii", volume.New(grid, volume.Uint8)))
	rows, err := s.start().client.Import(b.Context(), []string{s.dir + "/ct.nii"}, nil)
	must(b, err)
	organ := structure.Where(grid.Dims, func(i, j, k int) bool {
		return volume.Vec{float64(i-200) / 130, float64(j-250) / 110, float64(k-150) / 90}.Norm() < 1+0.1*math.Sin(float64(i+2*j+3*k)/3)
	})
	work := api.Structure{Work: newWork(rows[0])}
	b.Run("save", func(b *testing.B) {
		for b.Loop() {
			work.Mask, _ = organ.MarshalBinary()
			saved, err := s.client.SaveStructure(b.Context(), work)
			must(b, err)
			work.Work = saved.Work
		}
		b.ReportMetric(float64(len(work.Mask))/1e3, "kB")
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			got, err := s.client.Structure(b.Context(), work.ID)
			must(b, errors.Join(err, new(structure.Mask).UnmarshalBinary(got.Mask)))
		}
	})
}

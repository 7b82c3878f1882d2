package store

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"voxroom/daemon/watch"
	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

const sliceBytes = 256 * 256

// fixture is a store with a clock of its own, fed as the scheduler would feed it.
type fixture struct {
	*Store
	t      *testing.T
	state  string
	clock  time.Time
	stamps watch.Stamp
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, state: t.TempDir(), clock: time.Date(2027, 1, 1, 8, 0, 0, 0, time.UTC)}
	f.open()
	t.Cleanup(func() { f.must(f.Close()) })
	return f
}

func (f *fixture) open() {
	var err error
	f.Store, err = Open(f.state)
	f.must(err)
	f.now = func() time.Time { return f.clock }
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// scan describes a series. Each letter of slices is one slice, and a capital is the same slice
// with other pixels.
type scan struct {
	patient, study, key, slices string
	name                        string // the patient's, if it is not their ID
	notDICOM, mirrored          bool
}

func (sc scan) file() watch.File {
	return watch.File{Drop: "/drop", Path: "/drop/" + sc.patient + "/" + sc.key}
}

func (sc scan) volume() *volume.Volume {
	v := &volume.Volume{Header: volume.Header{Dims: [3]int{256, 256, len(sc.slices)}, Type: volume.Uint8, Channels: 1}}
	v.Geometry.Column, v.Geometry.Row = volume.Vec{1, 0, 0}, volume.Vec{0, 1, 0}
	for _, letter := range []byte(sc.slices) {
		place := letter | 0x20
		v.Geometry.Origins = append(v.Geometry.Origins, volume.Vec{0, 0, float64(place)})
		v.Data = append(v.Data, bytes.Repeat([]byte{letter, 0}, sliceBytes/2)...)
		if !sc.notDICOM {
			v.Sources = append(v.Sources, volume.SourceImage{InstanceUID: fmt.Sprint("1.", place)})
		}
	}
	if sc.mirrored {
		v.Geometry.Column[0] = -1
		for k := range v.Geometry.Origins {
			v.Geometry.Origins[k][0] = 255
		}
	}
	return v
}

func (f *fixture) arrive(sc scan) {
	f.t.Helper()
	f.stamps++
	file := sc.file()
	file.Stamp = f.stamps
	entry := ingest.Entry{Format: ingest.DICOM, Key: sc.key, Study: sc.study, Identity: sc.identity()}
	entry.Path = input.Path(file.Path)
	f.must(f.Record([]Reading{{file, []ingest.Entry{entry}}}, 0))
}

func (sc scan) identity() volume.Identity {
	if sc.notDICOM {
		return volume.Identity{}
	}
	return volume.Identity{PatientID: sc.patient, PatientName: cmp.Or(sc.name, sc.patient), StudyUID: sc.study, SeriesUID: sc.key}
}

func (f *fixture) next(kind Kind) *Job {
	f.t.Helper()
	job, _, err := f.Next(kind, nil)
	f.must(err)
	if job == nil {
		f.t.Fatalf("no %s job is due", kind)
	}
	return job
}

func (f *fixture) assemble(job *Job, sc scan) {
	f.t.Helper()
	draft, err := f.NewDraft()
	f.must(err)
	defer draft.Discard()
	base := filepath.Join(draft.Dir, "volume-0")
	f.must(volume.Write(base, sc.volume()))
	f.must(f.PublishAssembly(job, draft, Assembly{Bases: []string{base}, Identity: sc.identity(), Source: sc.key, Whole: true}))
}

func (f *fixture) analyse(job *Job) {
	f.t.Helper()
	draft, err := f.NewDraft()
	f.must(err)
	defer draft.Discard()
	f.must(os.WriteFile(filepath.Join(draft.Dir, "codes.raw"), make([]byte, sliceBytes), 0o600))
	f.must(f.PublishAnalysis(job, draft, Analysed{Verdict: Verdict{Type: "other"}, Making: Making{Model: "general"}}))
}

// send takes a scan as far as it goes, a second after the last, and returns its row.
func (f *fixture) send(sc scan) api.Series {
	f.t.Helper()
	f.clock = f.clock.Add(time.Second)
	f.arrive(sc)
	f.assemble(f.next(Assemble), sc)
	if job, _, _ := f.Next(Analyse, nil); job != nil {
		f.analyse(job)
	}
	var id string
	f.must(f.db.QueryRow(`SELECT id FROM series WHERE key = ? AND NOT closed`, sc.key).Scan(&id))
	return f.row(id)
}

func (f *fixture) row(id string) api.Series {
	row, _ := f.Worklist.Row(id)
	return row
}

func (f *fixture) voxels(id string, revision int) ([]byte, error) {
	array, err := f.OpenVolume(api.VolumeRef{Series: id, Revision: revision}, volume.SamplesSuffix)
	if err != nil {
		return nil, err
	}
	defer array.Close()
	return io.ReadAll(io.NewSectionReader(array, 0, array.Size()))
}

func (f *fixture) wantVoxels(row api.Series, sc scan) {
	f.t.Helper()
	if got, err := f.voxels(row.ID, row.Revision); err != nil || !bytes.Equal(got, sc.volume().Data) {
		f.t.Errorf("revision %d does not hold slices %q: %v", row.Revision, sc.slices, err)
	}
}

// files returns the content of every file of a folder.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			found[path] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

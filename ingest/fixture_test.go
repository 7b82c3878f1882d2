package ingest_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

// outcome is all that a folder gave.
type outcome struct {
	entries  []ingest.Entry
	volumes  []*volume.Volume
	problems []ingest.Problem
	warnings string
}

func ingestFolder(t testing.TB, dir string, options ingest.Options) (o outcome) {
	t.Helper()
	opener := &input.Opener{}
	defer opener.Close()
	indexer := ingest.NewSession(options, opener)
	var queue []input.File
	must(t, filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			queue = append(queue, input.File{Path: input.Path(path)})
		}
		return err
	}))
	for ; len(queue) > 0; queue = queue[1:] {
		entries, members := indexer.Index(queue[0])
		o.entries, queue = append(o.entries, entries...), append(queue, members...)
	}
	ingest.Adopt(o.entries)
	for _, group := range ingest.Group(o.entries) {
		o.assemble(t, group, options)
	}
	return o
}

func (o *outcome) assemble(t testing.TB, entries []ingest.Entry, options ingest.Options) {
	t.Helper()
	opener := &input.Opener{Allocate: volume.Allocate}
	defer opener.Close()
	session := ingest.NewSession(options, opener)
	var volumes []*volume.Volume
	report, err := session.Assemble(entries, func(v *volume.Volume) error {
		volumes, o.warnings = append(volumes, v), o.warnings+strings.Join(v.Warnings, "\n")+"\n"
		return v.Validate()
	})
	must(t, err)
	if !report.Void {
		o.volumes = append(o.volumes, volumes...)
	}
	o.problems, o.warnings = append(o.problems, report.Problems...), o.warnings+strings.Join(report.Warnings, "\n")
}

func ingestSets(t testing.TB, sets ...synth.Elements) outcome {
	t.Helper()
	dir := t.TempDir()
	_, err := synth.WriteFiles(dir, sets, uid.ExplicitVRLittleEndian)
	must(t, err)
	return ingestFolder(t, dir, ingest.Options{})
}

func ingestFiles(t testing.TB, files map[string][]byte) outcome {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return ingestFolder(t, dir, ingest.Options{})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// only returns the one volume of an outcome that has no problems.
func (o outcome) only(t testing.TB) *volume.Volume {
	t.Helper()
	if len(o.volumes) != 1 || len(o.problems) != 0 {
		t.Fatalf("%d volumes, problems %v", len(o.volumes), o.problems)
	}
	return o.volumes[0]
}

// wantProblem checks the first problem, and the number of volumes in spite of it.
func (o outcome) wantProblem(t testing.TB, volumes int, status input.Status, reason string) {
	t.Helper()
	if len(o.volumes) != volumes || len(o.problems) == 0 || o.problems[0].Status != status || !strings.Contains(o.problems[0].Reason, reason) {
		t.Fatalf("%d volumes and problems %q; want %d and %s: %s", len(o.volumes), reasons(o.problems), volumes, status, reason)
	}
}

func reasons(problems []ingest.Problem) (texts []string) {
	for _, p := range problems {
		texts = append(texts, string(p.Status)+": "+p.Reason)
	}
	return texts
}

func (o outcome) wantWarning(t testing.TB, text string) {
	t.Helper()
	if !strings.Contains(o.warnings, text) {
		t.Errorf("warnings %q lack %q", o.warnings, text)
	}
}

func scan(slices int) *volume.Volume {
	return synth.Unique(synth.AxialGrid([3]int{6, 4, slices}, volume.Vec{0.5, 0.75, 2}))
}

func slicesOf(v *volume.Volume) []synth.Elements { return synth.Slices(v, volume.Identity{}) }

// wantSameInPatient checks that each value lies at the same place in both, in whatever order they store it.
func wantSameInPatient(t testing.TB, got, want *volume.Volume) {
	t.Helper()
	if got.Voxels() != want.Voxels() || got.Geometry.Known != want.Geometry.Known {
		t.Fatalf("got %v %+v, want %v %+v", got.Dims, got.Geometry.Known, want.Dims, want.Geometry.Known)
	}
	places := map[float64]volume.Vec{}
	eachVoxel(got, func(value float64, at volume.Vec) { places[value] = at })
	eachVoxel(want, func(value float64, at volume.Vec) {
		if place, found := places[value]; !found || !(place.Sub(at).Norm() < 1e-3) {
			t.Fatalf("value %g is at %v (found: %v), want %v", value, place, found, at)
		}
	})
}

func eachVoxel(v *volume.Volume, visit func(value float64, patient volume.Vec)) {
	for n := range v.Voxels() {
		i, j, k := n%v.Dims[0], n/v.Dims[0]%v.Dims[1], n/v.Dims[0]/v.Dims[1]
		visit(math.Round(v.Value(i, j, k, 0)*1e3)/1e3, v.Geometry.Position(float64(i), float64(j), k))
	}
}

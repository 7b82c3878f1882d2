package read

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/job/child"
	"voxroom/internal/volume"
)

// TestMain serves as a worker whose parsers fail on files named "crash" or "hang", and whose
// codec crashes on those named "codec".
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	var s server
	touch := func(file input.File, decode bool) {
		if name := file.Name(); name == "crash" || name == "codec" && decode {
			panic("Doe^Jane")
		} else if name == "hang" {
			time.Sleep(time.Hour)
		}
	}
	_ = child.Serve(context.Background(), func(ctx context.Context, r request, report func(progress)) (done result, err error) {
		for _, entry := range r.Entries {
			touch(entry.File, entry.Status == "")
		}
		if !r.OneByOne {
			done, err = s.work(ctx, r, report)
			for _, entry := range done.Entries {
				touch(entry.File, false)
			}
			return done, err
		}
		for _, file := range r.Files {
			touch(file, r.Decode)
			r.Files = []input.File{file}
			done, err = s.work(ctx, r, report)
		}
		return done, err
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func phantom(side int) *volume.Volume {
	return synth.Phantom(synth.AxialGrid([3]int{side, side, 5}, volume.Vec{1, 1, 2}))
}

func TestAFileThatKillsAParserCostsItselfOnly(t *testing.T) {
	dir := t.TempDir()
	paths, err := synth.WriteDICOM(dir, phantom(8), volume.Identity{})
	must(t, err)
	archive := synth.Zip(map[string][]byte{"crash": nil, "sound": synth.Slices(phantom(8), volume.Identity{})[0].File(uid.ExplicitVRLittleEndian)})
	for name, content := range map[string][]byte{"crash": nil, "hang": nil, "a.zip": archive} {
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		paths = slices.Insert(paths, 2, filepath.Join(dir, name))
	}
	entries, err := Reader{Silence: 2 * time.Second}.Index(t.Context(), paths)
	must(t, err)
	var bad []string
	for _, entry := range entries {
		if entry.Status != "" {
			bad = append(bad, strings.TrimPrefix(entry.String(), dir)+" "+entry.Reason)
		}
	}
	slices.Sort(bad)
	if len(entries) != 9 || !slices.Equal(bad, []string{
		"/a.zip/crash the file is corrupt: it crashed the reader",
		"/crash the file is corrupt: it crashed the reader",
		"/hang the file is corrupt: it hung the reader",
	}) {
		t.Errorf("%d entries, of which %q", len(entries), bad)
	}
}

func TestAFileThatKillsACodecLeavesAHole(t *testing.T) {
	paths, err := synth.WriteDICOM(t.TempDir(), phantom(8), volume.Identity{})
	must(t, err)
	culprit := filepath.Join(filepath.Dir(paths[2]), "codec")
	must(t, os.Rename(paths[2], culprit))
	paths[2] = culprit
	entries, err := Reader{}.Index(t.Context(), paths)
	must(t, err)
	a, err := Reader{}.Assemble(t.Context(), entries, t.TempDir())
	must(t, err)
	if len(a.Volumes) != 1 || !a.Incomplete || len(a.Problems) != 1 || a.Problems[0].Name() != "codec" || a.Problems[0].Status != ingest.Damaged {
		t.Fatalf("got %+v", a)
	}
	if h := a.Volumes[0].Header; h.Dims[2] != 4 || !slices.Equal(h.Geometry.Holes, []int{1}) {
		t.Errorf("%v, holes %v", h.Dims, h.Geometry.Holes)
	}
}

// The large size is assembled straight into its file.
func TestWalkWritesWhatWasScanned(t *testing.T) {
	for _, side := range []int{8, 400} {
		for _, asNIfTI := range []bool{false, true} {
			dir, elsewhere, scratch, want := t.TempDir(), t.TempDir(), t.TempDir(), phantom(side)
			_, err := synth.WriteDICOM(elsewhere, want, volume.Identity{})
			must(t, errors.Join(err, os.Symlink(elsewhere, filepath.Join(dir, "link")), os.Symlink(dir, filepath.Join(dir, "loop"))))
			visits := 0
			problems, err := Reader{NIfTI: asNIfTI, Scratch: scratch}.Walk(t.Context(), []string{dir, dir}, func(s Series) (err error) {
				var got *volume.Volume
				if visits++; asNIfTI {
					got, err = nifti.ReadFile(s.Volumes[0].Base + NIfTISuffix)
				} else {
					var release func() error
					if got, release, err = volume.Open(s.Volumes[0].Base); err == nil {
						t.Cleanup(func() { must(t, release()) })
					}
				}
				if err == nil && (!slices.Equal(got.Data, want.Data) || got.Grid() != want.Grid() || !slices.Equal(got.Rescale, want.Rescale)) {
					t.Errorf("side %d, NIfTI %v: got %+v", side, asNIfTI, got.Header)
				}
				return err
			})
			if left, _ := os.ReadDir(scratch); err != nil || visits != 1 || len(problems)+len(left) != 0 {
				t.Errorf("%d visits, problems %v, left %v: %v", visits, problems, left, err)
			}
		}
	}
}

// Only the worker's libraries crash on this name, so surviving it shows where HDF5 was read.
func TestWalkLeavesCLibrariesToAWorker(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(synth.WriteHDF5(filepath.Join(dir, "crash"), phantom(8)), nifti.Write(filepath.Join(dir, "a.nii"), phantom(8))))
	visits := 0
	problems, err := Reader{}.Walk(t.Context(), []string{dir}, func(Series) error { visits++; return nil })
	if err != nil || visits != 1 || len(problems) != 1 || !strings.Contains(problems[0].Reason, "crashed") {
		t.Errorf("%d visits, problems %v: %v", visits, problems, err)
	}
}

func TestACancelledWalkBlamesNoFile(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	must(t, errors.Join(nifti.Write(filepath.Join(dir, "a.nii"), phantom(8)), nifti.Write(filepath.Join(dir, "b.nii"), phantom(8))))
	ctx, cancel := context.WithCancel(t.Context())
	problems, err := Reader{Scratch: scratch}.Walk(ctx, []string{dir}, func(Series) error { cancel(); return nil })
	if left, _ := os.ReadDir(scratch); !errors.Is(err, context.Canceled) || len(problems)+len(left) != 0 {
		t.Errorf("problems %v, left %v: %v", problems, left, err)
	}
}

func TestAFileDamagedLateGivesNoVolumes(t *testing.T) {
	path, out := filepath.Join(t.TempDir(), "a.nii"), t.TempDir()
	must(t, nifti.WriteChannels(path, volume.IndexGrid([3]int{2, 2, 2}), make([]float32, 24)))
	must(t, os.Truncate(path, nifti.HeaderBytes+90))
	entries, err := Reader{}.Index(t.Context(), []string{path})
	must(t, err)
	a, err := Reader{}.Assemble(t.Context(), entries, out)
	if left, _ := os.ReadDir(out); err != nil || len(a.Volumes)+len(left) != 0 || a.Problems[0].Status != ingest.Damaged {
		t.Errorf("got %+v, left %v: %v", a, left, err)
	}
}

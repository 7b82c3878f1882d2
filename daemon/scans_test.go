package daemon_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/daemon/watch"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

const side = 16

// scan is a small series in which each voxel's value follows from its place in the patient.
type scan struct {
	seed, slices int
	patient      string // "" means one of its own
}

func (sc scan) value(at volume.Vec) float64 {
	return math.Mod(math.Round(at[0]+side*at[1]+300*at[2])+float64(7*sc.seed), 30011)
}

func (sc scan) volume() *volume.Volume {
	grid := volume.IndexGrid([3]int{side, side, sc.slices})
	grid.Known = volume.Known{Oriented: true, Scaled: true}
	v := volume.New(grid, volume.Int16)
	for n := range v.Voxels() {
		volume.Samples[int16](v.Data)[n] = int16(sc.value(volume.Vec{float64(n % side), float64(n / side % side), float64(n / side / side)}))
	}
	return v
}

func (s *site) nifti(sc scan) []byte {
	path := filepath.Join(s.dir, "scratch.nii")
	must(s.t, nifti.Write(path, sc.volume()))
	data, err := os.ReadFile(path)
	must(s.t, err)
	return data
}

// dicom returns the scan as one file for each slice.
func (sc scan) dicom() (files [][]byte) {
	name := cmp.Or(sc.patient, fmt.Sprint("Phantom^", sc.seed))
	id := volume.Identity{PatientName: name, PatientID: "ID-" + name, StudyUID: fmt.Sprint("2.25.1.", sc.seed), SeriesUID: fmt.Sprint("2.25.2.", sc.seed)}
	for _, image := range synth.Slices(sc.volume(), id) {
		files = append(files, image.File(uid.ExplicitVRLittleEndian))
	}
	return files
}

// send drops slices of a scan, or else all of them, as DICOM files in a folder.
func (s *site) send(folder string, sc scan, only ...int) {
	// The daemon sees all the files at once, or a busy machine could make two revisions of them.
	if final := filepath.Join(s.drop, folder); !exists(final) {
		folder = ".sending"
		defer func() {
			must(s.t, os.MkdirAll(filepath.Dir(final), 0o755))
			must(s.t, os.Rename(filepath.Join(s.drop, folder), final))
		}()
	} else {
		if s.process != nil {
			s.signal(syscall.SIGSTOP)
			defer s.signal(syscall.SIGCONT)
		}
		defer time.Sleep(watch.Stillness)
	}
	for k, file := range sc.dicom() {
		if only == nil || slices.Contains(only, k) {
			s.write(fmt.Sprintf("%s/%d.dcm", folder, k), file)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// wantScan checks that a row serves every voxel of a scan at its place in the patient.
func (s *site) wantScan(row api.Series, sc scan) {
	s.t.Helper()
	v, err := s.fetch(row)
	must(s.t, err)
	if v.Dims != [3]int{side, side, sc.slices} {
		s.t.Fatalf("%s has the size %v, want %d slices", row.Source, v.Dims, sc.slices)
	}
	for n := range v.Voxels() {
		i, j, k := n%side, n/side%side, n/side/side
		if got, want := v.Value(i, j, k, 0), sc.value(v.Geometry.Position(float64(i), float64(j), k)); got != want {
			s.t.Fatalf("%s has %v at voxel %d, %d, %d; want %v", row.Source, got, i, j, k, want)
		}
	}
}

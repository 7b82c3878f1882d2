package ingest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

var permutations = [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}

// randomGrid returns one of the 48 ways to lay voxel axes along the patient's, turned a little
// or not, with a random size, spacing and origin.
func randomGrid(random *rand.Rand, orientation int) volume.Grid {
	grid := volume.Grid{Known: volume.Known{Oriented: true, Scaled: true}}
	pivot, angle := volume.Vec{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}.Unit(), float64(random.IntN(2))*random.Float64()
	for axis, along := range permutations[orientation/8] {
		var d volume.Vec
		d[along] = float64(1 - 2*(orientation>>axis&1))
		d = d.Scale(math.Cos(angle)).Add(pivot.Cross(d).Scale(math.Sin(angle))).Add(pivot.Scale(pivot.Dot(d) * (1 - math.Cos(angle))))
		grid.Dims[axis], grid.Steps[axis], grid.Origin[axis] = 2+random.IntN(6), d.Scale(0.3+3*random.Float64()), 200*random.NormFloat64()
	}
	return grid
}

// writers each store a volume in dir. The DICOM ones shuffle files and frames, and number them at random.
func writers(t *testing.T, random *rand.Rand) map[string]func(dir string, v *volume.Volume) error {
	shuffled := func(v *volume.Volume) []synth.Elements {
		sets := slicesOf(v)
		random.Shuffle(len(sets), func(a, b int) { sets[a], sets[b] = sets[b], sets[a] })
		for k, number := range random.Perm(len(sets)) {
			sets[k][tag.InstanceNumber] = number
		}
		return sets
	}
	all := map[string]func(string, *volume.Volume) error{
		"nii":    func(dir string, v *volume.Volume) error { return nifti.Write(filepath.Join(dir, "a.nii"), v) },
		"nii.gz": func(dir string, v *volume.Volume) error { return nifti.Write(filepath.Join(dir, "a.nii.gz"), v) },
		"qform": func(dir string, v *volume.Volume) error {
			file := niftiBytes(t, v)
			clear(file[254:256]) // the sform's code
			return os.WriteFile(filepath.Join(dir, "a.nii"), file, 0o600)
		},
		"minc": func(dir string, v *volume.Volume) error { return writeMINC(filepath.Join(dir, "a.mnc"), v) },
		"enhanced": func(dir string, v *volume.Volume) error {
			_, err := synth.WriteFiles(dir, []synth.Elements{synth.Enhanced(shuffled(v))}, uid.ImplicitVRLittleEndian)
			return err
		},
		"zip": func(dir string, v *volume.Volume) error {
			files := map[string][]byte{}
			for k, set := range shuffled(v) {
				files[fmt.Sprintf("DICOM/%d/IM", k)] = set.Encode(uid.ImplicitVRLittleEndian)
			}
			return os.WriteFile(filepath.Join(dir, "cd.zip"), synth.Zip(files), 0o600)
		},
	}
	for _, syntax := range []string{uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian} {
		all[syntax] = func(dir string, v *volume.Volume) error {
			_, err := synth.WriteFiles(dir, shuffled(v), syntax)
			return err
		}
	}
	return all
}

func niftiBytes(t testing.TB, v *volume.Volume) []byte {
	path := filepath.Join(t.TempDir(), "a.nii")
	must(t, nifti.Write(path, v))
	file, err := os.ReadFile(path)
	must(t, err)
	return file
}

// writeMINC names each axis after the patient's that it is nearest to, as MINC's tools do.
func writeMINC(path string, v *volume.Volume) error {
	grid := v.Grid()
	start := grid.ToVoxel(volume.Vec{}).Scale(-1) // the origin, in steps
	order := slices.MaxFunc(permutations, func(a, b [3]int) int {
		fit := func(p [3]int) float64 {
			return math.Abs(grid.Steps[0][p[0]] * grid.Steps[1][p[1]] * grid.Steps[2][p[2]])
		}
		return int(1e6 * (fit(a) - fit(b)))
	})
	scalar := func(name string, value float64, attributes map[string]any) synth.Dataset {
		return synth.Dataset{Name: "/minc-2.0/" + name, Type: volume.Float64, Data: volume.AsBytes([]float64{value}), Attributes: attributes}
	}
	datasets := []synth.Dataset{scalar("image/0/image-min", 0, nil), scalar("image/0/image-max", math.MaxUint16, nil)}
	var names []string
	for axis, step := range grid.Steps {
		ras := volume.Vec{-step[0], -step[1], step[2]}
		length := math.Copysign(ras.Norm(), ras[order[axis]])
		cosines := ras.Scale(1 / length)
		names = slices.Insert(names, 0, string("xyz"[order[axis]])+"space")
		datasets = append(datasets, scalar("dimensions/"+names[0], 0, map[string]any{
			"step": []float64{length}, "start": []float64{start[axis] * length}, "direction_cosines": cosines[:],
		}))
	}
	return synth.WriteDatasets(path, append(datasets, synth.Dataset{
		Name: "/minc-2.0/image/0/image", Dims: []int{v.Dims[2], v.Dims[1], v.Dims[0]}, Type: v.Type, Data: v.Data,
		Attributes: map[string]any{"dimorder": strings.Join(names, ",")},
	})...)
}

func TestEveryValueKeepsItsPlaceInThePatient(t *testing.T) {
	for format := range writers(t, nil) {
		t.Run(format, func(t *testing.T) {
			random := rand.New(rand.NewPCG(48, 1))
			for orientation := range 48 {
				grid := randomGrid(random, orientation)
				if format != "qform" && random.IntN(3) == 0 { // gantry tilt
					grid.Steps[2] = grid.Steps[2].Add(grid.Steps[1].Scale(random.Float64()))
				}
				want, dir := synth.Unique(grid), t.TempDir()
				must(t, writers(t, random)[format](dir, want))
				got := ingestFolder(t, dir, ingest.Options{}).only(t)
				wantSameInPatient(t, got, want)
				wantSameInPatient(t, ingestFiles(t, map[string][]byte{"exported.nii": niftiBytes(t, got)}).only(t), want)
			}
		})
	}
}

// HDF5 has no patient: each value must keep its time, channel, x, y and z, however they are stored.
func TestEveryValueKeepsItsAxesInHDF5(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	for round := range 120 {
		axes := []byte("xyztc"[:3+round%3])
		random.Shuffle(len(axes), func(a, b int) { axes[a], axes[b] = axes[b], axes[a] })
		d := synth.Dataset{Name: "/a/b", Type: volume.Int32, Shuffle: round&1 > 0, Gzip: round&2 > 0}
		size, count := map[byte]int{'t': 1, 'c': 1}, 1
		var tags []string
		for _, axis := range axes {
			if size[axis] = 2 + random.IntN(2); axis >= 'x' {
				size[axis] = 9 + random.IntN(12)
			}
			d.Dims, count = append(d.Dims, size[axis]), count*size[axis]
			if d.Shuffle || d.Gzip || round&4 > 0 {
				d.Chunk = append(d.Chunk, size[axis]-random.IntN(size[axis]/2+1))
			}
			tags = append(tags, fmt.Sprintf(`{"key": "%c"}`, axis))
		}
		code := func(at map[byte]int) int32 {
			return int32(at['x'] | at['y']<<5 | at['z']<<10 | at['t']<<15 | at['c']<<20)
		}
		values, at := make([]int32, count), map[byte]int{}
		for n := range values {
			rest := n
			for _, axis := range slices.Backward(axes) {
				at[axis], rest = rest%size[axis], rest/size[axis]
			}
			values[n] = code(at)
		}
		d.Data = volume.AsBytes(values)
		var options ingest.Options
		if random.IntN(2) == 0 {
			options.HDF5.Axes = string(axes)
		} else {
			d.Attributes = map[string]any{"axistags": `{"axes": [` + strings.Join(tags, ",") + `]}`}
		}
		dir := t.TempDir()
		must(t, synth.WriteDatasets(filepath.Join(dir, "a.h5"), d))
		o := ingestFolder(t, dir, options)
		if len(o.volumes) != size['t']*size['c'] {
			t.Fatalf("%s %v: %d volumes, %q", axes, d.Dims, len(o.volumes), reasons(o.problems))
		}
		for _, v := range o.volumes {
			at := map[byte]int{}
			for part := range strings.SplitSeq(v.Label, ", ") {
				if part != "" {
					at[part[0]] = int(part[len(part)-1] - '1')
				}
			}
			eachVoxel(v, func(value float64, voxel volume.Vec) {
				if at['x'], at['y'], at['z'] = int(voxel[0]), int(voxel[1]), int(voxel[2]); value != float64(code(at)) {
					t.Fatalf("%s %v in chunks of %v: %q has %g at %v", axes, d.Dims, d.Chunk, v.Label, value, voxel)
				}
			})
		}
	}
}

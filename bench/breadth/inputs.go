package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

const settings = `state = "state"
models = "models.d"
backend = "cpu"
settle_seconds = 0.2

[[drop]]
path = "drop"

[pacs]
host = "127.0.0.1"
port = %s
called_ae = "BENCH"
`

const recipe = `classes = ["rest", "lung", "bone"]
spacing = 1.5
skip_outside = true

[normalisation]
method = "hounsfield"
low = -1000
high = 1000

[training]
steps = 20

[[scans]]
patient = "phantom"
images = ["ct"]
labels = "labels.nii"
`

func (b *bench) writeInputs() {
	b.untimed("a free port", func() error {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		b.port = fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
		return errors.Join(listener.Close(), os.Mkdir(b.path("models.d"), 0o700))
	})
	// Two volumes with no spacing, which are analysed voxel for voxel, and so are narrow.
	b.untimed("two.h5", func() error {
		v := synth.Phantom(synth.AxialGrid([3]int{b.dims[0] / 4, b.dims[1] / 4, b.dims[2]}, b.spacing))
		return synth.WriteDatasets(b.path("two.h5"), synth.Dataset{
			Name: "/raw", Dims: []int{2, v.Dims[2], v.Dims[1], v.Dims[0]}, Type: v.Type, Data: slices.Repeat(v.Data, 2), Attributes: map[string]any{"axes": "tzyx"},
		})
	})
	b.untimed("inputs", func() (err error) {
		grid := synth.AxialGrid(b.dims, b.spacing)
		scan, labels, marks := synth.Phantom(grid), volume.New(grid, volume.Uint8), volume.New(grid, volume.Uint8)
		stored, area := volume.Samples[uint16](scan.Data), b.dims[0]*b.dims[1]
		for i, value := range stored {
			if hounsfield := int(value) - 1024; hounsfield > 400 {
				labels.Data[i] = 2
			} else if hounsfield > -900 && hounsfield < -700 {
				labels.Data[i] = 1
			}
		}
		// Strokes along two rows of one slice, which cross the lung and the spine.
		for _, row := range []int{b.dims[1] / 2, b.dims[1] * 27 / 40} {
			for column := b.dims[0] / 6; column < b.dims[0]*5/6; column++ {
				i := b.dims[2]*13/20*area + row*b.dims[0] + column
				marks.Data[i] = labels.Data[i] + 1
			}
		}
		b.mask, err = structure.Where(b.dims, func(i, j, k int) bool { return stored[k*area+j*b.dims[0]+i] > 1040 }).MarshalBinary()
		_, errScan := synth.WriteDICOM(b.path("ct"), scan, volume.Identity{PatientID: "CT", StudyUID: "2.25.1", SeriesUID: "2.25.2"})
		return errors.Join(err, errScan, nifti.Write(b.path("labels.nii"), labels), nifti.Write(b.path("marks.nii"), marks),
			os.WriteFile(b.path("voxroom.toml"), fmt.Appendf(nil, settings, b.port), 0o600), os.WriteFile(b.path("recipe.toml"), []byte(recipe), 0o600))
	})
	image := synth.Phantom(synth.AxialGrid([3]int{64, 64, 1}, b.spacing))
	for n := range b.series {
		b.untimed("worklist", func() error {
			id := volume.Identity{PatientID: fmt.Sprint(n / 4), StudyUID: fmt.Sprint("2.25.3.", n/4), SeriesUID: fmt.Sprint("2.25.4.", n)}
			_, err := synth.WriteDICOM(b.path(fmt.Sprint("drop/", n)), image, id)
			return err
		})
	}
}

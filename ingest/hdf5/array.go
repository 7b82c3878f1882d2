package hdf5

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"voxroom/config"
	"voxroom/ingest/hdf5/libhdf5"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

var errNoVolume = input.Skip("no HDF5 data set of real numbers with three or more dimensions")

// array is a data set, understood as volumes.
type array struct {
	*libhdf5.Dataset
	// axes has a letter for each stored axis: x, y and z for columns, rows and slices, t for time,
	// c for channels and ? for any other.
	axes string
	each volume.Header
	// adjust, unless nil, completes a volume, given its place along each stored axis that is not space.
	adjust func(v *volume.Volume, place []int)
}

var sampleTypes = map[libhdf5.Kind]map[int]volume.SampleType{
	libhdf5.Signed:   {1: volume.Int8, 2: volume.Int16, 4: volume.Int32, 8: volume.Float64},
	libhdf5.Unsigned: {1: volume.Uint8, 2: volume.Uint16, 4: volume.Uint32, 8: volume.Float64},
	libhdf5.Float:    {4: volume.Float32, 8: volume.Float64},
}

func openArray(file libhdf5.Object, name string, hints config.HDF5Hints) (*array, error) {
	dataset, err := file.OpenDataset(name)
	if err != nil {
		return nil, err
	}
	a := &array{Dataset: dataset, each: volume.Header{Type: sampleTypes[dataset.Kind][dataset.Size], Channels: 1}}
	switch {
	case len(a.Dims) >= 3 && a.Kind == libhdf5.Complex:
		err = input.Skip("complex numbers, such as k-space, are not an image")
	case len(a.Dims) < 3 || a.each.Type == "" || slices.Contains(a.Dims, 0):
		err = errNoVolume
	case a.MissingFilter != 0 && a.ownCodec() == 0:
		err = input.Refuse("the data set needs HDF5 filter %d, whose plugin is not installed", a.MissingFilter)
	case libhdf5.Product(a.Chunk)*a.Size > maxChunkBytes:
		err = input.Refuse("the data set's chunks are past the limit of %d GiB", maxChunkBytes>>30)
	case a.Chunk != nil && libhdf5.Product(a.Dims)/libhdf5.Product(a.Chunk) > maxChunks:
		err = input.Refuse("the data set is past the limit of %d chunks", maxChunks)
	case name == mincImage:
		err = a.readMINC(file)
	default:
		err = a.readAttributes(hints)
	}
	if err == nil {
		err = a.each.Validate()
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// setAxes takes the sizes of the volumes from the axes, and checks them against the limits.
func (a *array) setAxes(axes string) error {
	a.axes, a.each.Dims = axes, [3]int{1, 1, 1}
	var others []int
	for axis, letter := range axes {
		if i := strings.IndexRune("xyz", letter); i >= 0 {
			a.each.Dims[i] = a.Dims[axis]
		} else {
			others = append(others, a.Dims[axis])
		}
	}
	a.each.Flat = a.each.Dims[2] == 1
	return input.CheckSize(a.each.Dims, a.Size, libhdf5.Product(others))
}

func (a *array) readAttributes(hints config.HDF5Hints) error {
	axes, err := a.readAxisTags()
	switch {
	case err != nil:
		return err
	case axes != "":
	case hints.Axes == "":
		axes = strings.Repeat("?", len(a.Dims)-3) + "zyx"
	case len(hints.Axes) != len(a.Dims):
		return input.Refuse("the data set has %d axes, but the settings name %d", len(a.Dims), len(hints.Axes))
	default:
		axes = strings.ToLower(hints.Axes)
	}
	if err := a.setAxes(axes); err != nil {
		return err
	}
	var spacing volume.Vec
	if microns := a.Numbers("element_size_um"); len(microns) == 3 {
		spacing = volume.Vec{microns[2], microns[1], microns[0]}.Scale(1e-3)
	}
	grid := volume.SpacedGrid(a.each.Dims, spacing)
	if !grid.Scaled && len(hints.Spacing) == 3 {
		grid = volume.SpacedGrid(a.each.Dims, volume.Vec(hints.Spacing))
	}
	a.each.Geometry = grid.Geometry()
	return nil
}

// readAxisTags reads the attribute in which VIGRA and ilastik name the axes. Its resolutions have no unit.
func (a *array) readAxisTags() (axes string, err error) {
	text := a.Text("axistags")
	if text == "" {
		return "", nil
	}
	var tags struct{ Axes []struct{ Key string } }
	err = json.Unmarshal([]byte(text), &tags)
	for _, axis := range tags.Axes {
		axes += axis.Key
	}
	if err != nil || len(tags.Axes) != len(a.Dims) || len(axes) != len(a.Dims) || !validAxes(axes) {
		return "", input.Refuse("the data set's axistags do not name its %d axes from t, c, z, y and x", len(a.Dims))
	}
	return axes, nil
}

func (a *array) label(place []int) string {
	var parts []string
	for axis, letter := range a.axes {
		if format := map[rune]string{'t': "t=%d", 'c': "channel %d", '?': "index %d"}[letter]; format != "" && a.Dims[axis] > 1 {
			parts = append(parts, fmt.Sprintf(format, place[axis]+1))
		}
	}
	return strings.Join(parts, ", ")
}

func validAxes(axes string) bool {
	for _, axis := range axes {
		if !strings.ContainsRune("tczyx", axis) || strings.Count(axes, string(axis)) > 1 {
			return false
		}
	}
	return strings.Contains(axes, "x") && strings.Contains(axes, "y")
}

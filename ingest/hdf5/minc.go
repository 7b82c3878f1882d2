package hdf5

import (
	"errors"
	"math"
	"slices"
	"strings"

	"voxroom/ingest/hdf5/libhdf5"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

const (
	mincImage      = "/minc-2.0/image/0/image"
	mincDimensions = "/minc-2.0/dimensions/"
)

var mincSpaces = []string{"xspace", "yspace", "zspace"}

// readMINC places a MINC2 image. Its columns are the fastest of its axes in space, whichever that is.
func (a *array) readMINC(file libhdf5.Object) error {
	names := strings.Split(a.Text("dimorder"), ",")
	if len(names) != len(a.Dims) {
		return errors.New("the MINC image does not name each of its dimensions")
	}
	if strings.HasPrefix(a.Text("complete"), "false") {
		return errors.New("the MINC image was not written to its end")
	}
	grid := volume.Grid{Known: volume.Known{Oriented: true, Scaled: true}}
	axes, spaces := []byte(strings.Repeat("c", len(names))), 0
	for axis, name := range slices.Backward(names) {
		if name == "time" {
			axes[axis] = 't'
		}
		if !slices.Contains(mincSpaces, name) || slices.Index(names, name) != axis {
			continue
		}
		start, step, err := readMINCAxis(file, name)
		if err != nil {
			return err
		}
		axes[axis], grid.Steps[spaces], grid.Origin = "xyz"[spaces], step, grid.Origin.Add(start)
		spaces++
	}
	if spaces != 3 {
		return input.Refuse("a MINC image that lacks one of xspace, yspace and zspace cannot be placed")
	}
	if err := a.setAxes(string(axes)); err != nil {
		return err
	}
	grid.Dims = a.each.Dims
	a.each.Geometry = grid.Geometry()
	if a.Kind == libhdf5.Float { // floats are real values already
		return nil
	}
	return a.readMINCRange(file, names)
}

// readMINCAxis returns an axis's share of the origin, and its step, in LPS.
func readMINCAxis(file libhdf5.Object, name string) (start, step volume.Vec, err error) {
	dimension, err := file.Open(mincDimensions + name)
	if err != nil {
		return start, step, err
	}
	defer dimension.Close()
	if strings.HasPrefix(dimension.Text("spacing"), "irregular") {
		return start, step, input.Refuse("MINC axes with irregular spacing are not supported")
	}
	unit, known := map[string]float64{"": 1, "mm": 1, "um": 1e-3, "cm": 10, "m": 1e3}[dimension.Text("units")]
	if !known {
		return start, step, input.Refuse("the MINC axis %s is in an unknown unit", name)
	}
	var ras volume.Vec
	ras[slices.Index(mincSpaces, name)] = 1
	if cosines := dimension.Numbers("direction_cosines"); len(cosines) == 3 {
		ras = volume.Vec(cosines).Unit()
	}
	lps := volume.Vec{-ras[0], -ras[1], ras[2]}.Scale(unit)
	return lps.Scale(append(dimension.Numbers("start"), 0)[0]), lps.Scale(append(dimension.Numbers("step"), 1)[0]), nil
}

// readMINCRange finds the rescale of each slice: valid_range maps onto image-min to image-max.
func (a *array) readMINCRange(file libhdf5.Object, names []string) error {
	span := math.Ldexp(1, 8*a.Size)
	valid := []float64{0, span - 1}
	if a.Kind == libhdf5.Signed {
		valid = []float64{-span / 2, span/2 - 1}
	}
	if given := a.Numbers("valid_range"); len(given) == 2 {
		valid = []float64{min(given[0], given[1]), max(given[0], given[1])}
	}
	low, err := a.readMINCTable(file, mincImage+"-min", names)
	if err != nil {
		return err
	}
	high, err := a.readMINCTable(file, mincImage+"-max", names)
	if err != nil {
		return err
	}
	if !(valid[1]-valid[0] >= 1) || !volume.Finite(valid[1]-valid[0]) {
		return errors.New("the MINC image's valid range is empty")
	}
	slice := strings.IndexByte(a.axes, 'z')
	a.adjust = func(v *volume.Volume, place []int) {
		place, v.Rescale = slices.Clone(place), make([]volume.Rescale, v.Dims[2])
		for k := range v.Rescale {
			place[slice] = k
			slope := (high(place) - low(place)) / (valid[1] - valid[0])
			v.Rescale[k] = volume.Rescale{Slope: slope, Intercept: low(place) - slope*valid[0]}
		}
	}
	return nil
}

// readMINCTable returns a look-up, by place in the image, of a table over some of its dimensions.
func (a *array) readMINCTable(file libhdf5.Object, name string, imageAxes []string) (func(place []int) float64, error) {
	table, err := file.OpenDataset(name)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	values, err := table.ReadNumbers()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(values, func(x float64) bool { return !(math.Abs(x) < math.MaxFloat32) }) {
		return nil, errors.New("the MINC image's real range is not made of numbers")
	}
	var axes []int
	if names := strings.Split(table.Text("dimorder"), ","); len(values) > 1 {
		for i, size := range table.Dims {
			axis := i
			if len(names) == len(table.Dims) && names[0] != "" {
				axis = slices.Index(imageAxes, names[i])
			}
			if axis < 0 || axis >= len(a.Dims) || a.Dims[axis] != size || a.axes[axis] == 'x' || a.axes[axis] == 'y' {
				return nil, input.Refuse("the MINC image's real range does not follow its slices")
			}
			axes = append(axes, axis)
		}
	}
	return func(place []int) float64 {
		at := 0
		for _, axis := range axes {
			at = at*a.Dims[axis] + place[axis]
		}
		return values[at]
	}, nil
}

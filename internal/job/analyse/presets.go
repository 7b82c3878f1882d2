package analyse

import (
	"math"
	"slices"

	"voxroom/config"
	"voxroom/internal/analysis"
	"voxroom/internal/preset"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// addPresets gives an analysis its model's view and structures, with each range in the volume's own values.
func addPresets(result *pipeline.Result, model *config.Model, v *volume.Volume) {
	a := result.Analysis
	a.View, a.Research, a.Structures = model.View, model.Research, nil
	var all, body []float64
	if len(model.Structures) > 0 {
		all, body = spreadValues(result, v)
	}
	for _, s := range model.Structures {
		value := func(end float64) float64 { return end }
		switch {
		case s.Scale == "":
		case len(body) == 0 || s.Scale == preset.Hounsfield && v.Unit != "HU" && !volume.InHounsfield(all):
			continue
		case s.Scale == preset.Percentile:
			value = func(end float64) float64 { return body[int(end/100*float64(len(body)-1))] }
		case s.Scale == preset.OfMaximum:
			top := maximum(v)
			value = func(end float64) float64 { return end / 100 * top }
		}
		for _, end := range []**float64{&s.Low, &s.High} {
			if *end != nil {
				*end = new(value(**end))
			}
		}
		s.Scale = ""
		a.Structures = append(a.Structures, s)
	}
	if a.View.Mode == preset.Structures && !slices.ContainsFunc(a.Structures, func(s preset.Structure) bool { return s.Shown }) {
		a.View.Mode = preset.Standouts
	}
}

// spreadValues returns values from all over a volume, and those of them that are inside the body, ascending.
func spreadValues(result *pipeline.Result, v *volume.Volume) (all, body []float64) {
	const count = 1 << 16
	// Roberts' sequence fills a cube evenly: its steps are powers of 1/x, for x⁴ = x + 1.
	steps := [3]float64{0.8191725133961645, 0.6710436067037893, 0.5497004779019703}
	a := result.Analysis
	for n := range count {
		var voxel, cell [3]int
		for axis, step := range steps {
			_, share := math.Modf(float64(n) * step)
			voxel[axis], cell[axis] = int(share*float64(v.Dims[axis])), int(share*float64(a.Grid.Dims[axis]))
		}
		value := v.Value(voxel[0], voxel[1], voxel[2], 0)
		if !measured(v, value) {
			continue
		}
		if all = append(all, value); int(result.Codes[(cell[2]*a.Grid.Dims[1]+cell[1])*a.Grid.Dims[0]+cell[0]]) != a.Outside {
			body = append(body, value)
		}
	}
	slices.Sort(body)
	return all, body
}

func measured(v *volume.Volume, value float64) bool {
	return volume.Finite(value) && (v.Padding == nil || value != *v.Padding)
}

// eachValue shows visit each voxel's number and value, unless it has none.
func eachValue(v *volume.Volume, visit func(n int, value float64)) {
	slice := make([]float32, v.Dims[0]*v.Dims[1])
	for k := range v.Dims[2] {
		v.SliceValues(slice, k)
		for i, value := range slice {
			if measured(v, float64(value)) {
				visit(k*len(slice)+i, float64(value))
			}
		}
	}
}

func maximum(v *volume.Volume) float64 {
	top := -math.MaxFloat64
	eachValue(v, func(_ int, value float64) { top = max(top, value) })
	return top
}

// averageCodes makes the codes' means those of one channel, so that they are in the values on show.
func averageCodes(result *pipeline.Result, v *volume.Volume) error {
	even, err := v.Evenly()
	if err != nil {
		return err
	}
	a := result.Analysis
	codes := a.OnGrid(result.Codes, v.Grid()).Data
	var sums, counts [analysis.MaxCodes]float64
	eachValue(even, func(n int, value float64) {
		sums[codes[n]] += value
		counts[codes[n]]++
	})
	for code := range a.Means {
		a.Means[code] = sums[code] / max(counts[code], 1)
	}
	return nil
}

package phantom

import (
	"math"

	"voxroom/internal/volume"
)

// voxelBudget is about the size of every phantom.
const voxelBudget = 700_000

func gridOver(view box) volume.Grid {
	spacing := math.Cbrt(8 * view.half[0] * view.half[1] * view.half[2] / voxelBudget)
	grid := volume.Grid{Origin: view.centre.Sub(view.half), Known: volume.Known{Oriented: true, Scaled: true}}
	for axis, half := range view.half {
		grid.Dims[axis], grid.Steps[axis][axis] = max(int(2*half/spacing), 4), spacing
	}
	return grid
}

// fill returns a float32 volume with the value at each voxel.
func fill(grid volume.Grid, value func(i, j, k int) float32) *volume.Volume {
	v := volume.New(grid, volume.Float32)
	values, n := volume.Samples[float32](v.Data), 0
	for k := range grid.Dims[2] {
		for j := range grid.Dims[1] {
			for i := range grid.Dims[0] {
				values[n] = value(i, j, k)
				n++
			}
		}
	}
	return v
}

func render(r random, shapes []shape, view box, c contrast) *volume.Volume {
	grid := gridOver(view)
	tissues := make([]tissue, grid.Voxels())
	for _, s := range shapes {
		s.paint(tissues, grid)
	}
	spacing := grid.Steps[0][0]
	// No organ is an ellipsoid: each axis is shifted by waves along the other two.
	var shift [3][3][]float32
	for a := range shift {
		for b, n := range grid.Dims {
			shift[a][b] = waves(r, n, 90/spacing, c.bend/spacing)
		}
	}
	mottle := volume.Samples[float32](smoothNoise(r, grid, r.between(1.5, 4)/spacing).Data)
	v := fill(grid, func(i, j, k int) float32 {
		at := func(a, index int) int {
			return min(max(index+int(shift[a][0][i]+shift[a][1][j]+shift[a][2][k]+100.5)-100, 0), grid.Dims[a]-1)
		}
		n := (at(2, k)*grid.Dims[1]+at(1, j))*grid.Dims[0] + at(0, i)
		look := c.looks[tissues[n]]
		depth := 2*float32(j)/float32(grid.Dims[1]) - 1
		return (float32(look.value) + float32(look.mottle)*mottle[n]) * (1 - float32(c.shading)*(1-depth*depth))
	})
	blur(v, math.Hypot(c.blur/spacing, 0.4))
	values := volume.Samples[float32](v.Data)
	for n, value := range values {
		if value < float32(c.cutOff) {
			values[n] = float32(c.looks[air].value)
		}
	}
	return v
}

// waves returns a smooth random curve; the longest wavelength is in samples.
func waves(r random, n int, wavelength, amplitude float64) []float32 {
	curve := make([]float32, n)
	for octave := 1.0; octave <= 4; octave *= 2 {
		frequency, phase := 2*math.Pi*octave/(wavelength*r.between(0.7, 1.4)), r.between(0, 2*math.Pi)
		for i := range curve {
			curve[i] += float32(amplitude / octave * math.Sin(frequency*float64(i)+phase))
		}
	}
	return curve
}

// smoothNoise has mean 0 and variance 1; sigma is in voxels.
func smoothNoise(r random, grid volume.Grid, sigma float64) *volume.Volume {
	v := fill(grid, func(_, _, _ int) float32 { return r.Float32() - 0.5 })
	blur(v, sigma)
	values, squares := volume.Samples[float32](v.Data), 0.0
	for _, x := range values {
		squares += float64(x * x)
	}
	gain := float32(math.Sqrt(float64(len(values)) / squares))
	for n := range values {
		values[n] *= gain
	}
	return v
}

// blur filters each axis forwards and backwards with a decay whose two passes have variance sigma², in voxels.
func blur(v *volume.Volume, sigma float64) {
	variance := sigma * sigma
	decay := float32((variance + 1 - math.Sqrt(2*variance+1)) / variance)
	values, stride := volume.Samples[float32](v.Data), 1
	for _, n := range v.Dims {
		for start := 0; start < len(values); start += stride * n {
			block := values[start : start+stride*n]
			for i := stride; i < len(block); i++ {
				block[i] += decay * (block[i-stride] - block[i])
			}
			for i := len(block) - stride - 1; i >= 0; i-- {
				block[i] += decay * (block[i+stride] - block[i])
			}
		}
		stride *= n
	}
}

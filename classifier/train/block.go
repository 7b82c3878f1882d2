package main

import (
	"slices"

	"voxroom/internal/volume"
)

// block is a volume's real-world values in memory.
type block struct {
	dims    [3]int
	spacing volume.Vec
	values  []float32
}

func blockOf(v *volume.Volume) block {
	b := block{v.Dims, v.Grid().Spacing(), make([]float32, v.Voxels())}
	for k := range v.Dims[2] {
		v.SliceValues(b.values[k*v.Dims[0]*v.Dims[1]:], k)
	}
	return b
}

func (b block) index(i, j, k int) int { return (k*b.dims[1]+j)*b.dims[0] + i }

// binned averages neighbours, as a scan at a lower resolution would.
func (b block) binned(factors [3]int) block {
	var out block
	for axis, factor := range factors {
		out.dims[axis], out.spacing[axis] = b.dims[axis]/factor, b.spacing[axis]*float64(factor)
	}
	out.values = make([]float32, out.dims[0]*out.dims[1]*out.dims[2])
	share := 1 / float32(factors[0]*factors[1]*factors[2])
	for k := range out.dims[2] * factors[2] {
		for j := range out.dims[1] * factors[1] {
			from, to := b.values[b.index(0, j, k):], out.values[out.index(0, j/factors[1], k/factors[2]):][:out.dims[0]]
			for i := range to {
				for _, v := range from[i*factors[0]:][:factors[0]] {
					to[i] += share * v
				}
			}
		}
	}
	return out
}

// refined doubles the resolution along an axis, by linear interpolation.
func (b block) refined(axis int) block {
	out, stride := b, [3]int{1, b.dims[0], b.dims[0] * b.dims[1]}[axis]
	out.dims[axis], out.spacing[axis] = 2*b.dims[axis]-1, b.spacing[axis]/2
	out.values = make([]float32, 0, 2*len(b.values))
	for line := range slices.Chunk(b.values, stride*b.dims[axis]) {
		for ; len(line) > stride; line = line[stride:] {
			out.values = append(out.values, line[:stride]...)
			for i, v := range line[:stride] {
				out.values = append(out.values, (v+line[stride+i])/2)
			}
		}
		out.values = append(out.values, line...)
	}
	return out
}

// levels returns the lowest value, and how far the brighter voxels lie above it.
func (b block) levels() (floor, tissue float32) {
	const stride = 7
	floor = b.values[0]
	for i := 0; i < len(b.values); i += stride {
		floor = min(floor, b.values[i])
	}
	for range 2 {
		sum, count := 0.0, 0
		for i := 0; i < len(b.values); i += stride {
			if v := b.values[i] - floor; v > tissue/2 {
				sum, count = sum+float64(v), count+1
			}
		}
		tissue = float32(sum / float64(max(count, 1)))
	}
	return floor, tissue
}

package wand

import (
	"iter"
	"math"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/explore/edges"
	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// Lengths are in units of a cell's shortest side.
const (
	blur         = 0.7 // σ
	clickReach   = 1   // the cells this near to the click say what it looks like
	textureReach = 4   // and these how much that varies
	halfSharp    = 4   // the squared gradient, in multiples of the texture's, that is half an edge
)

const tiny = 1e-30 // keeps a flat image from dividing by zero

// field is the scan and its codes around the click, at one scale.
type field struct {
	edges.Lattice
	click  [3]int     // the cell
	step   volume.Vec // a cell's sides, in units of the shortest
	values []float32  // smoothed
	// unlike is the distance of a cell's features from the click's, smoothed.
	unlike []float32
	// sharpness runs from 0 where the image is flat towards 1 on its edges.
	sharpness []float32
}

// newField lays cells of about a size, in the scan's units, around a voxel.
func newField(scan *volume.Volume, a *analysis.Analysis, codes []uint8, voxel [3]int, size float64) *field {
	f := &field{Lattice: edges.Lattice{Scan: scan}}
	for axis, spacing := range scan.Grid().Spacing() {
		block := max(1, int(math.Round(size/spacing)))
		span := min(side*block, scan.Dims[axis])
		f.Box.Low[axis] = min(max(voxel[axis]-span/2, 0), scan.Dims[axis]-span)
		f.Box.High[axis], f.Dims[axis] = f.Box.Low[axis]+span, (span+block-1)/block
		f.click[axis], f.step[axis] = f.Cell(axis, voxel[axis]), spacing*float64(block)
	}
	f.step = f.step.Scale(1 / slices.Min(f.step[:]))
	area := f.Dims[0] * f.Dims[1]
	f.values = make([]float32, area*f.Dims[2])
	parallel.Each(f.Dims[2], func(z int) {
		f.Means(f.values[z*area:], structure.Box{Low: [3]int{0, 0, z}, High: [3]int{f.Dims[0], f.Dims[1], z + 1}})
	})
	f.smooth(f.values)
	f.compareFeatures(a, codes)
	f.measureSharpness()
	return f
}

func (f *field) index(cell [3]int) int { return (cell[2]*f.Dims[1]+cell[1])*f.Dims[0] + cell[0] }

func (f *field) strides() [3]int { return [3]int{1, f.Dims[0], f.Dims[0] * f.Dims[1]} }

// around returns the cells within a distance of the click along each axis.
func (f *field) around(distance float64) iter.Seq[[3]int] {
	box := structure.Box{Low: f.click, High: [3]int{f.click[0] + 1, f.click[1] + 1, f.click[2] + 1}}
	box = box.Padded([3]int{int(distance/f.step[0] + 0.5), int(distance/f.step[1] + 0.5), int(distance/f.step[2] + 0.5)}, f.Dims)
	return func(yield func([3]int) bool) {
		for z := box.Low[2]; z < box.High[2]; z++ {
			for y := box.Low[1]; y < box.High[1]; y++ {
				for x := box.Low[0]; x < box.High[0]; x++ {
					if !yield([3]int{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// median returns the median of a function of the cells within a distance of the click.
func (f *field) median(distance float64, of func(at int) float32) float32 {
	var values []float32
	for cell := range f.around(distance) {
		values = append(values, of(f.index(cell)))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// smooth blurs cells by a Gaussian of three taps.
func (f *field) smooth(cells []float32) {
	before := make([]float32, len(cells))
	for axis, stride := range f.strides() {
		tap := math.Exp(-f.step[axis] * f.step[axis] / (2 * blur * blur))
		weight, span := float32(tap/(1+2*tap)), stride*f.Dims[axis]
		copy(before, cells)
		for first := 0; first < len(cells); first += span {
			for at := first; at < first+span-stride; at++ {
				flow := weight * (before[at+stride] - before[at])
				cells[at], cells[at+stride] = cells[at]+flow, cells[at+stride]-flow
			}
		}
	}
}

func (f *field) compareFeatures(a *analysis.Analysis, codes []uint8) {
	working, stride := edges.Lattice{Box: structure.Box{High: f.Scan.Dims}, Dims: a.Grid.Dims}, 1
	var offsets [3][]int
	for axis, n := range f.Dims {
		for cell := range n {
			offsets[axis] = append(offsets[axis], stride*working.Cell(axis, f.Voxel(axis, cell)))
		}
		stride *= a.Grid.Dims[axis]
	}
	usual, near := make([]float32, len(a.Codebook[0])), slices.Collect(f.around(clickReach))
	for _, cell := range near {
		for d, feature := range a.Codebook[codes[offsets[0][cell[0]]+offsets[1][cell[1]]+offsets[2][cell[2]]]] {
			usual[d] += feature / float32(len(near))
		}
	}
	var distances [analysis.MaxCodes]float32
	for code, features := range a.Codebook {
		sum := 0.0
		for d, feature := range features {
			sum += float64(feature-usual[d]) * float64(feature-usual[d])
		}
		distances[code] = float32(math.Sqrt(sum))
	}
	f.unlike = make([]float32, 0, len(f.values))
	for _, slice := range offsets[2] {
		for _, row := range offsets[1] {
			for _, column := range offsets[0] {
				f.unlike = append(f.unlike, distances[codes[slice+row+column]])
			}
		}
	}
	f.smooth(f.unlike)
}

// measureSharpness sets each cell's gradient against those around the click.
func (f *field) measureSharpness() {
	f.sharpness = make([]float32, len(f.values))
	for axis, stride := range f.strides() {
		span, scale := stride*f.Dims[axis], float32(1/f.step[axis])
		for first := 0; first < len(f.values); first += span {
			for at := first; at < first+span-stride; at++ {
				rise := scale * (f.values[at+stride] - f.values[at])
				f.sharpness[at] += rise * rise
				f.sharpness[at+stride] += rise * rise
			}
		}
	}
	usual := halfSharp*f.median(textureReach, func(at int) float32 { return f.sharpness[at] }) + tiny
	for at, square := range f.sharpness {
		f.sharpness[at] = square / (square + usual)
	}
}

package strokes

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"voxroom/internal/analysis"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// RichestSlices returns the voxel of a regular scan where the slices meet whose values have the
// highest entropy on each axis. Those show the most kinds of tissue, so they suit the first strokes.
func RichestSlices(scan *volume.Volume, a *analysis.Analysis) (voxel [3]int) {
	const levels = 256
	low, gain := slices.Min(a.Means), (levels-1)/(slices.Max(a.Means)-slices.Min(a.Means))
	threads := parallel.Threads(0)
	histograms := make([][3][][levels]int32, threads)
	for worker := range histograms {
		for axis, n := range scan.Dims {
			histograms[worker][axis] = make([][levels]int32, n)
		}
	}
	parallel.For(threads, scan.Dims[2], func(worker, k int) {
		own, line := &histograms[worker], make([]float32, scan.Dims[0])
		for j := range scan.Dims[1] {
			scan.RowValues(line, 0, j, k)
			for i, value := range line {
				var level uint8
				if at := (float64(value) - low) * gain; at > 0 {
					level = uint8(min(at, levels-1))
				}
				own[0][i][level]++
				own[1][j][level]++
				own[2][k][level]++
			}
		}
	})
	for axis, n := range scan.Dims {
		entropies := make([]float64, n)
		for slice := range entropies {
			var shares [levels]float64
			for _, own := range histograms {
				for level, count := range own[axis][slice] {
					shares[level] += float64(count) * float64(n) / float64(scan.Voxels())
				}
			}
			entropies[slice] = stat.Entropy(shares[:])
		}
		voxel[axis] = floats.MaxIdx(entropies)
	}
	return voxel
}

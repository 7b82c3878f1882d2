package explore

import (
	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// InRange returns the voxels of the atlas's scan whose values hold, less what lies around the body.
// A run of a row that reaches out of the body goes whole: or else the blurred skin would stay, as
// a shell with the density of lung.
func (a *Atlas) InRange(scan *volume.Volume, holds func(float64) bool) *structure.Mask {
	type run struct{ j, start, end int32 }
	runs, threads := make([][]run, scan.Dims[2]), parallel.Threads(0)
	buffers, depthOf, least := make([][]float32, threads), a.depths(scan), atSkin
	if holds(gasLimit - 1) {
		least = within
	}
	parallel.For(threads, scan.Dims[2], func(worker, k int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float32, scan.Dims[0]*scan.Dims[1])
		}
		scan.SliceValues(buffers[worker], k)
		for j := range scan.Dims[1] {
			inside := func(i int) bool { return depthOf(i, j, k) >= least }
			row := buffers[worker][j*scan.Dims[0]:][:scan.Dims[0]]
			for i := 0; i < len(row); i++ {
				start := i
				for i < len(row) && holds(float64(row[i])) {
					i++
				}
				if i > start && inside(start) && inside(i-1) && inside((start+i)/2) {
					runs[k] = append(runs[k], run{int32(j), int32(start), int32(i)})
				}
			}
		}
	})
	builder := structure.NewBuilder(scan.Dims)
	for k := range runs {
		for _, r := range runs[k] {
			builder.Add(int(r.j), k, int(r.start), int(r.end))
		}
		runs[k] = nil
	}
	return builder.Mask()
}

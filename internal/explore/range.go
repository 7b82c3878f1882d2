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
	buffers := make([][]float32, threads)
	parallel.For(threads, scan.Dims[2], func(worker, k int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float32, scan.Dims[0]*scan.Dims[1])
		}
		scan.SliceValues(buffers[worker], k)
		for j := range scan.Dims[1] {
			outside := func(i int) bool {
				code, ok := a.CodeAt(scan.Geometry.Position(float64(i), float64(j), k))
				return ok && int(code) == a.Outside
			}
			row := buffers[worker][j*scan.Dims[0]:][:scan.Dims[0]]
			for i := 0; i < len(row); i++ {
				start := i
				for i < len(row) && holds(float64(row[i])) {
					i++
				}
				if i > start && !outside(start) && !outside(i-1) && !outside((start+i)/2) {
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

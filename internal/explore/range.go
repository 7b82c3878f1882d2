package explore

import (
	"voxroom/internal/parallel"
	"voxroom/internal/preset"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// InRange returns the voxels of the atlas's scan that lie in a named range, less what lies around the body.
// A run of a row that reaches out of the body goes whole: or else the blurred skin would stay, as
// a shell with the density of lung.
func (a *Atlas) InRange(scan *volume.Volume, named *preset.Structure) *structure.Mask {
	type run struct{ j, start, end int32 }
	runs, threads := make([][]run, scan.Dims[2]), parallel.Threads(0)
	buffers, inPatient := make([][]float32, threads), a.inPatient(scan, named.Holds(gasLimit-1))
	parallel.For(threads, scan.Dims[2], func(worker, k int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float32, scan.Dims[0]*scan.Dims[1])
		}
		scan.SliceValues(buffers[worker], k)
		for j := range scan.Dims[1] {
			row := buffers[worker][j*scan.Dims[0]:][:scan.Dims[0]]
			for i := 0; i < len(row); i++ {
				start := i
				for i < len(row) && named.Holds(float64(row[i])) {
					i++
				}
				if i > start && inPatient(start, j, k) && inPatient(i-1, j, k) && inPatient((start+i)/2, j, k) {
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

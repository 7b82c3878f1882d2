package synth

import "voxroom/internal/volume"

// Plant returns a copy of a scan with a ball of 5 mm added around a point of voxel space, and the ball's
// voxels. Each gets the share of the contrast that the ball fills of it, and counts as the ball's if
// that is at least half the most that any gets. The scan's voxels must be over 0.7 mm.
func Plant(scan *volume.Volume, centre volume.Vec, contrast float32) (planted *volume.Volume, lesion map[[3]int]bool) {
	grid, dims := scan.Grid(), scan.Dims
	planted = volume.New(grid, volume.Float32)
	values := volume.Samples[float32](planted.Data)
	for k := range dims[2] {
		scan.SliceValues(values[k*dims[0]*dims[1]:], k)
	}
	const fine, side = 8, 80 // samples across a voxel, and across the box around the ball
	shares, most := map[[3]int]float32{}, float32(0)
	for n := range side * side * side {
		var p volume.Vec
		var voxel [3]int
		for axis, i := range [3]int{n % side, n / side % side, n / side / side} {
			p[axis] = float64(int(centre[axis])) + (float64(i)-side/2+0.5)/fine
			voxel[axis] = int(p[axis] + 0.5)
		}
		if grid.ToPatient(p).Sub(grid.ToPatient(centre)).Norm() <= 2.5 {
			shares[voxel] += 1.0 / (fine * fine * fine)
			most = max(most, shares[voxel])
		}
	}
	lesion = map[[3]int]bool{}
	for voxel, share := range shares {
		if values[(voxel[2]*dims[1]+voxel[1])*dims[0]+voxel[0]] += share * contrast; share >= most/2 {
			lesion[voxel] = true
		}
	}
	return planted, lesion
}

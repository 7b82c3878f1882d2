package edges

import (
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// FromLabels returns the voxels of any scan for some of the codes or classes on its analysis's grid,
// which has so many columns, rows and slices. If that is the scan's own, they are exactly the labelled ones.
func FromLabels(scan *volume.Volume, dims [3]int, labels []uint8, member *[256]bool) (*structure.Mask, error) {
	even, err := scan.Evenly()
	if err != nil {
		return nil, err
	}
	cells := structure.FromRows(dims, structure.Box{High: dims}, func(y, z int, line []bool) {
		for x, label := range labels[(z*dims[1]+y)*dims[0]:][:dims[0]] {
			line[x] = member[label]
		}
	})
	if dims != even.Dims {
		cells = Lattice{Scan: even, Box: structure.Box{High: even.Dims}, Dims: dims}.Follow(cells)
	}
	return cells.FromGrid(&scan.Header), nil
}

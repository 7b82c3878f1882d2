package spectral

import (
	"voxroom/internal/analysis"
	"voxroom/internal/parallel"
)

// Contacts counts the faces between a voxel with one code and the next along an axis, with another.
type Contacts [analysis.MaxCodes][analysis.MaxCodes]int

// CountContacts reads an array of codes with the given columns, rows and slices.
func CountContacts(codes []uint8, dims [3]int, threads int) *Contacts {
	width, area := dims[0], dims[0]*dims[1]
	parts := make([]Contacts, min(threads, dims[2]))
	parallel.For(len(parts), dims[2], func(worker, k int) {
		c, slice := &parts[worker], codes[k*area:][:area]
		for row := 0; row < area; row += width {
			c.add(slice[row:], slice[row+1:row+width])
		}
		c.add(slice, slice[width:])
		if k > 0 {
			c.add(codes[(k-1)*area:], slice)
		}
	})
	for i := range parts[1:] {
		for a := range parts[0] {
			for b := range parts[0][a] {
				parts[0][a][b] += parts[i+1][a][b]
			}
		}
	}
	return &parts[0]
}

func (c *Contacts) add(before, after []uint8) {
	for i, code := range after {
		c[before[i]][code]++
	}
}

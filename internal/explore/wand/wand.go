// Package wand finds, from one click, a series of ever larger connected regions for the wheel to step through.
//
// Codes alone cannot tell an organ from a neighbour that looks like it, so the regions come from shape too.
// Some hundreds are proposed, at several scales: the cells like the click, within a tolerance, less all
// that hangs on by a bridge under some width. Of those of about one size, the best outlined is kept.
package wand

import (
	"cmp"
	"math"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

const (
	leastGrowth = 1.25 // in volume, from one region to the next
	// A coarser field adds nothing about a region of fewer cells than this.
	leastCoarseCells = 2000
	// The first region shown leans towards a usual size, in voxels of the analysis, as the best
	// outlined of all is mostly the whole body.
	usualSize, sizeWeight = 4000, 0.02
)

// Regions is what one click offers. It never changes.
type Regions struct {
	// Likeliest is the region to show first.
	Likeliest int
	steps     []proposal
}

// Find returns the regions around a voxel of a regular scan. There may be none.
func Find(scan *volume.Volume, a *analysis.Analysis, codes []uint8, voxel [3]int) *Regions {
	var proposals []proposal
	spacing := a.Grid.Spacing()
	for size, leastCells := slices.Min(spacing[:]), 1; ; size, leastCells = 2*size, leastCoarseCells {
		f := newField(scan, a, codes, voxel, size)
		proposals = append(proposals, f.proposals(leastCells)...)
		if f.values, f.unlike, f.sharpness = nil, nil, nil; f.Box == (structure.Box{High: scan.Dims}) {
			break
		}
	}
	slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Compare(b.score, a.score) })
	r := &Regions{}
	for _, p := range proposals {
		if !slices.ContainsFunc(r.steps, func(q proposal) bool { return max(p.voxels/q.voxels, q.voxels/p.voxels) < leastGrowth }) {
			r.steps = append(r.steps, p)
		}
	}
	slices.SortFunc(r.steps, func(a, b proposal) int { return cmp.Compare(a.voxels, b.voxels) })
	appeal := func(p proposal) float64 {
		return p.score - sizeWeight*math.Pow(math.Log(p.voxels*float64(len(codes))/float64(scan.Voxels())/usualSize), 2)
	}
	for n, p := range r.steps {
		if appeal(p) > appeal(r.steps[r.Likeliest]) {
			r.Likeliest = n
		}
	}
	return r
}

// Count returns the number of regions.
func (r *Regions) Count() int { return len(r.steps) }

// Mask returns the n-th smallest region, from 0, on the scan's voxels.
func (r *Regions) Mask(n int) *structure.Mask {
	f, s := r.steps[n].field, r.steps[n].cells
	return f.Follow(structure.Where(f.Dims, func(x, y, z int) bool { return s.row(y, z).has(x) }))
}

// Package viewertest gives tests of the viewer a phantom whose sides cannot be confused, and a
// daemon that they control.
package viewertest

import (
	"math"

	"voxroom/internal/analysis"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// The phantom's values, in Hounsfield units.
const (
	Air    = -1000
	Tissue = 30
	Marker = 1200
)

// Markers holds the centres of the phantom's three dense balls, towards the patient's left, front
// and head. They lie on the axes, so each central slice shows two.
var Markers = [3]volume.Vec{{42, 0, 0}, {0, -30, 0}, {0, 0, 36}}

var (
	halfBody    = volume.Vec{64, 48, 56}
	markerRadii = [3]float64{14, 10, 12}
)

// ValueAt returns the phantom's value at a patient position.
func ValueAt(p volume.Vec) int16 {
	for n, centre := range Markers {
		if p.Sub(centre).Norm() <= markerRadii[n] {
			return Marker
		}
	}
	if (volume.Vec{p[0] / halfBody[0], p[1] / halfBody[1], p[2] / halfBody[2]}).Norm() <= 1 {
		return Tissue
	}
	return Air
}

// Grid returns a grid around the phantom with these steps, which must be near the patient's axes.
func Grid(steps [3]volume.Vec) volume.Grid {
	g := volume.Grid{Steps: steps, Known: volume.Known{Oriented: true, Scaled: true}}
	for axis, step := range steps {
		u := step.Unit()
		half := math.Ceil((volume.Vec{u[0] * halfBody[0], u[1] * halfBody[1], u[2] * halfBody[2]}.Norm() + 8) / step.Norm())
		g.Dims[axis], g.Origin = 2*int(half)+1, g.Origin.Sub(step.Scale(half))
	}
	return g
}

// Axial returns the grid of an ordinary axial scan.
func Axial() volume.Grid { return Grid([3]volume.Vec{{2, 0, 0}, {0, 2, 0}, {0, 0, 3}}) }

// Orientations returns the 48 grids that order and point the patient's axes in every way.
func Orientations() (grids []volume.Grid) {
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for signs := range 8 {
			var steps [3]volume.Vec
			for axis, spacing := range [3]float64{3, 3.5, 4} {
				steps[axis][order[axis]] = spacing * float64(1-2*(signs>>axis&1))
			}
			grids = append(grids, Grid(steps))
		}
	}
	return grids
}

// Phantom returns a CT of the phantom.
func Phantom(g volume.Grid) *volume.Volume {
	v := volume.New(g, volume.Int16)
	v.Modality, v.Unit = "CT", "HU"
	values := volume.Samples[int16](v.Data)
	for n := range values {
		values[n] = ValueAt(position(g, n))
	}
	return v
}

func position(g volume.Grid, n int) volume.Vec {
	return g.ToPatient(volume.Vec{float64(n % g.Dims[0]), float64(n / g.Dims[0] % g.Dims[1]), float64(n / (g.Dims[0] * g.Dims[1]))})
}

// The codes of [Analysis]. Tissue lies between air and the markers, so blending their numbers would
// invent it.
const (
	AirCode = iota
	TissueCode
	LeftCode
	FrontCode
	HeadCode
)

// Analysis returns an analysis of the phantom on a grid, and its codes. The tree is
// (air, (tissue, (left, (front, head)))).
func Analysis(g volume.Grid) (*analysis.Analysis, []byte) {
	a := &analysis.Analysis{
		Model: "phantom", Grid: g, Outside: AirCode,
		Counts: make([]int, 5), Means: []float64{Air, Tissue, Marker, Marker, Marker},
		Codebook:   [][]float32{{0, 0, 0}, {0.2, 0.2, 0.2}, {1, 0, 0}, {0, 0, 1}, {0, 1, 0}},
		Order:      []int{0, 2, 1},
		Similarity: [][]float32{{1, -0.5, 0}, {-0.5, 1, 0}, {0, 0, 1}},
		Tree:       &analysis.Node{Codes: []int{HeadCode}},
	}
	for code := FrontCode; code >= AirCode; code-- {
		a.Tree = &analysis.Node{Codes: append([]int{code}, a.Tree.Codes...), Children: []*analysis.Node{{Codes: []int{code}}, a.Tree}}
	}
	codes := make([]byte, g.Voxels())
	for n := range codes {
		p := position(g, n)
		if ValueAt(p) == Tissue {
			codes[n] = TissueCode
		}
		for marker, centre := range Markers {
			if p.Sub(centre).Norm() <= markerRadii[marker] {
				codes[n] = byte(LeftCode + marker)
			}
		}
		a.Counts[codes[n]]++
	}
	return a, codes
}

// Ball returns the voxels of a grid that lie within a radius of a patient position.
func Ball(g volume.Grid, centre volume.Vec, radius float64) *structure.Mask {
	return structure.Where(g.Dims, func(i, j, k int) bool {
		return g.ToPatient(volume.Vec{float64(i), float64(j), float64(k)}).Sub(centre).Norm() <= radius
	})
}

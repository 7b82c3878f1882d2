// Package sheet draws the picture of a structure that is exported as PNG. It needs no display, and
// names no patient.
package sheet

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"voxroom/internal/explore"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/export"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/lettering"
	"voxroom/viewer/slice"
)

// Sizes in pixels.
const (
	side   = 512
	gutter = 6
	line   = 22
	footer = 3 * line
)

// Drawer returns an [export.Options] Draw that shows axial, coronal and sagittal cuts through a
// structure, with its figures. A window of no width means the scan's own.
func Drawer(window volume.Window, invert bool) func(*export.Set, export.Structure) (image.Image, error) {
	return func(set *export.Set, s export.Structure) (image.Image, error) {
		setter, err := lettering.New()
		if err != nil {
			return nil, err
		}
		p := page{image.NewRGBA(image.Rect(0, 0, 3*side+2*gutter, side+footer)), setter}
		draw.Draw(p, p.Rect, image.NewUniform(color.Gray{Y: 28}), image.Point{}, draw.Src)
		scan := slice.NewScan(set.Volume)
		scan.MarkLoaded(0, scan.Dims[2])
		window := window
		if window.Width == 0 {
			window = scan.OpeningWindow()
		}
		layer := explore.MaskLayer{Mask: s.Voxels, Layer: explore.Layer{Colour: explore.ColourOf(s.Colour)}, Outline: true}
		request := slice.Request{Scan: scan, Ramp: scan.Ramp(window, invert), Overlay: slice.Overlay{Masks: []explore.MaskLayer{layer}, MaskScan: scan, Line: 2}}
		middle, width := frame(scan, s.Voxels)
		axes, inside := slice.ScanAxes(&scan.Geometry), heart(scan, s.Voxels)
		for n, view := range []slice.View{slice.Axial, slice.Coronal, slice.Sagittal} {
			plane := slice.Plane{Pixel: width / side, Width: side, Height: side}
			plane.Right, plane.Down = axes.Screen(view)
			plane.Centre = middle.Add(plane.Normal().Scale(inside.Sub(middle).Dot(plane.Normal())))
			request.Plane = plane
			p.drawCut(image.Rect(0, 0, side, side).Add(image.Pt(n*(side+gutter), 0)), request)
		}
		p.drawFigures(set, s, window)
		return p.RGBA, nil
	}
}

// frame returns the middle of a mask's box, and a width that shows it with its surroundings.
func frame(scan *slice.Scan, mask *structure.Mask) (middle volume.Vec, width float64) {
	box, g := mask.Bounds(), &scan.Geometry
	low := g.Position(float64(box.Low[0]), float64(box.Low[1]), box.Low[2])
	high := g.Position(float64(box.High[0]-1), float64(box.High[1]-1), box.High[2]-1)
	for _, axis := range slice.ScanAxes(g) {
		width = max(width, 1.25*math.Abs(high.Sub(low).Dot(axis)))
	}
	return low.Add(high).Scale(0.5), max(width, 96*g.Column.Norm())
}

// heart returns the centre of a voxel deep in a mask: that of the longest run of its largest slice.
func heart(scan *slice.Scan, mask *structure.Mask) (centre volume.Vec) {
	areas, largest := make([]int32, scan.Dims[2]), 0
	for row := range mask.Rows() {
		for _, run := range row.Runs {
			areas[row.K] += run.End - run.Start
		}
		if areas[row.K] > areas[largest] {
			largest = row.K
		}
	}
	var longest int32
	for j := range scan.Dims[1] {
		for _, run := range mask.Row(j, largest) {
			if run.End-run.Start > longest {
				longest, centre = run.End-run.Start, scan.Geometry.Position(float64((run.Start+run.End-1)/2), float64(j), largest)
			}
		}
	}
	return centre
}

type page struct {
	*image.RGBA
	setter *lettering.Setter
}

func (p page) drawCut(area image.Rectangle, r slice.Request) {
	picture, _ := new(slice.Painter).Paint(r)
	draw.Draw(p, area, image.Black, image.Point{}, draw.Src)
	draw.Draw(p, area, picture, image.Point{}, draw.Over)
	known := r.Scan.Geometry.Known
	if known.Oriented {
		p.write(slice.Letters(r.Plane.Right.Scale(-1)), area.Min.X+gutter, (side-line)/2, 0)
		p.write(slice.Letters(r.Plane.Right), area.Max.X-gutter, (side-line)/2, 1)
		p.write(slice.Letters(r.Plane.Down.Scale(-1)), area.Min.X+side/2, gutter, 0.5)
		p.write(slice.Letters(r.Plane.Down), area.Min.X+side/2, side-line-gutter, 0.5)
	}
	bar := math.Pow(10, math.Floor(math.Log10(r.Plane.Pixel*side/3)))
	left := area.Min.X + 2*gutter
	draw.Draw(p, image.Rect(left, side-gutter-3, left+int(math.Round(bar/r.Plane.Pixel)), side-gutter), image.White, image.Point{}, draw.Src)
	p.write(quantify.Length(bar, known), left, side-gutter-line-4, 0)
}

func (p page) drawFigures(set *export.Set, s export.Structure, window volume.Window) {
	const dot = "   ·   "
	f, known := quantify.Whole(set.Volume, s.Voxels), set.Volume.Geometry.Known
	figures := quantify.Bulk(f.Volume, known) + dot + "longest diameter " + quantify.Length(f.Diameter, known)
	if !math.IsNaN(f.Mean) {
		figures += dot + "mean " + quantify.Number(f.Mean) + " ± " + quantify.Number(f.SD) + " " + set.Volume.Unit
	}
	if s.Review {
		figures += dot + "NEEDS REVIEW"
	}
	source := "series " + set.Series.ID + dot + "W " + quantify.Number(window.Width) + "  L " + quantify.Number(window.Center)
	if !known.Oriented {
		source = "orientation unknown" + dot + source
	}
	top := side + line/3
	swatch := color.RGBA{s.Colour[0], s.Colour[1], s.Colour[2], 255}
	draw.Draw(p, image.Rect(2*gutter, top+3, 2*gutter+line-6, top+line-3), image.NewUniform(swatch), image.Point{}, draw.Src)
	p.write(s.Name, 2*gutter+line, top, 0)
	p.write(figures, 2*gutter, top+line+gutter, 0)
	p.write(source, p.Rect.Dx()-2*gutter, top+line+gutter, 1)
}

// write sets a line of text over its shadow. Align is the share of its width that lies left of x.
func (p page) write(text string, x, y int, align float64) {
	ink := p.setter.Set(lettering.Block{Text: text, Height: line, Width: p.Rect.Dx() - 2*line, Lines: 1})
	at := ink.Rect.Add(image.Pt(x-int(align*float64(ink.Rect.Dx())), y))
	draw.DrawMask(p, at.Add(image.Pt(1, 1)), image.Black, image.Point{}, ink, image.Point{}, draw.Over)
	draw.DrawMask(p, at, image.White, image.Point{}, ink, image.Point{}, draw.Over)
}

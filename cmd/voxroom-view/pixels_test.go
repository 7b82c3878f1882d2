package main

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

// The window's size in these tests, and where its parts then lie.
const size = "1400x800"

var (
	images     = image.Rect(300, 48, 1070, 774)
	worklist   = image.Rect(0, 84, 300, 774)
	structures = image.Rect(1070, 48, 1400, 774)
)

func pane(p viewer.Pane) image.Rectangle {
	step := images.Size().Add(image.Pt(2, 2)).Div(2)
	corner := images.Min.Add(image.Pt(int(p)%2*step.X, int(p)/2*step.Y))
	return image.Rectangle{Min: corner, Max: corner.Add(step).Sub(image.Pt(2, 2))}
}

func middle(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

func at(picture image.Image, x, y int) color.RGBA {
	return color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
}

func count(within image.Rectangle, match func(x, y int) bool) (pixels int) {
	for y := within.Min.Y; y < within.Max.Y; y++ {
		for x := within.Min.X; x < within.Max.X; x++ {
			if match(x, y) {
				pixels++
			}
		}
	}
	return pixels
}

// inked counts the pixels of text, and of other bright things.
func inked(picture image.Image, within image.Rectangle) int {
	return count(within, func(x, y int) bool { return at(picture, x, y).G > 110 })
}

// tinted counts the pixels inside structures. Lines, letters and the panes' marks are too thin to count.
func tinted(picture image.Image, within image.Rectangle) int {
	return count(within.Inset(20), func(x, y int) bool {
		return !slices.ContainsFunc([]image.Point{{0, 0}, {-3, -3}, {3, -3}, {-3, 3}, {3, 3}, {0, 5}, {5, 0}, {0, -4}, {-4, 0}}, func(p image.Point) bool {
			return !viewertest.Coloured(at(picture, x+p.X, y+p.Y))
		})
	})
}

func hasStructuresInEveryPane(picture image.Image) bool {
	for p := range viewer.Solid + 1 {
		if tinted(picture, pane(p)) < 50 {
			return false
		}
	}
	return true
}

// sides names the edges of a rectangle towards which patches that match lie, such as "right top".
func sides(picture image.Image, within image.Rectangle, match func(color.RGBA) bool) string {
	var edges []string
	for _, blob := range viewertest.Blobs(picture, within.Inset(2), 500, match) {
		x, y := blob.X-float64(middle(within).X), blob.Y-float64(middle(within).Y)
		if reach := max(math.Abs(x), math.Abs(y)); reach > 20 {
			edges = append(edges, map[float64]string{-x: "left", x: "right", -y: "top", y: "bottom"}[reach])
		}
	}
	slices.Sort(edges)
	return strings.Join(slices.Compact(edges), " ")
}

// showsThePhantom reports whether the slices have its left, front and head where a radiologist expects.
func showsThePhantom(picture image.Image) bool {
	return sides(picture, pane(viewer.Axial), viewertest.Bright) == "right top" &&
		sides(picture, pane(viewer.Coronal), viewertest.Bright) == "right top" &&
		sides(picture, pane(viewer.Sagittal), viewertest.Bright) == "left top"
}

func alike(a, b image.Image, within image.Rectangle) bool {
	return count(within, func(x, y int) bool { return at(a, x, y) != at(b, x, y) }) == 0
}

package main

import (
	"fmt"
	"math"
	"time"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/explore"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer"
)

const timedFrames = 60

// timing is the median frame of a gesture.
type timing struct {
	name  string
	frame time.Duration
}

// gesture times frames with the mouse at a place, each after an input.
func (w *window) gesture(x, y float32, held bool, input func(frame int)) time.Duration {
	w.point(x, y, held)
	defer imgui.CurrentIO().AddMouseButtonEvent(0, false)
	return median(timedFrames, func(frame int) {
		input(frame)
		w.ui.Frame(w.screen)
	})
}

func (w *window) scroll(x, y float32) time.Duration {
	return w.gesture(x, y, false, func(int) { imgui.CurrentIO().AddMouseWheelEvent(0, -1) })
}

func (w *window) drag(x, y float32) time.Duration {
	return w.gesture(x, y, true, func(frame int) { imgui.CurrentIO().AddMousePosEvent(x+10+float32(frame), y) })
}

func (w *window) timeGestures() []timing {
	r := w.session.Reading
	timings := []timing{
		{"Scrolling the worklist", w.scroll(150, 600)},
		{"Scrolling axial slices", w.scroll(600, 300)},
		{"Scrolling sagittal slices", w.scroll(600, 800)},
		{"Windowing three views", w.drag(600, 300)},
		{"Turning the 3D view", w.drag(1200, 800)},
	}
	r.ResetView()
	r.Active, r.Maximised = viewer.Axial, true
	timings = append(timings, timing{"Scrolling one enlarged view", w.scroll(900, 500)}, timing{"Windowing one enlarged view", w.drag(900, 500)})
	r.Maximised = false
	r.ResetView()
	return timings
}

// timeBrush paints on the last kept structure.
func (w *window) timeBrush() {
	w.ui.Pressed("b")
	painting, drawn := w.drag(620, 300), w.session.Reading.SolidMasks
	shown := w.until(func() bool {
		now := w.session.Reading.SolidMasks
		return now[len(now)-1].Mask != drawn[len(drawn)-1].Mask && !w.ui.Preparing()
	})
	fmt.Printf("| Painting with the brush | %.0f frames a second |\n| End of the stroke to the first 3D picture | %.0f ms |\n", 1/painting.Seconds(), milliseconds(shown))
}

// organs returns balls of 2.1, 0.5 and 0.1 litres that the middle slices cut. The largest is see-through.
func organs() (found []viewer.Found) {
	for _, ball := range []struct {
		centre  volume.Vec // in voxels
		radius  float64
		opacity float32
	}{{volume.Vec{200, 250, 330}, 114, 0.4}, {volume.Vec{350, 260, 300}, 70, 1}, {volume.Vec{270, 240, 310}, 41, 1}} {
		mask := structure.NewBuilder(largeCT.Dims)
		for row := range largeCT.Dims[1] * largeCT.Dims[2] {
			j, k := row%largeCT.Dims[1], row/largeCT.Dims[1]
			if off := math.Hypot(float64(j)-ball.centre[1], float64(k)-ball.centre[2]); off < ball.radius {
				half := math.Sqrt(ball.radius*ball.radius - off*off)
				mask.Add(j, k, int(ball.centre[0]-half), int(ball.centre[0]+half))
			}
		}
		found = append(found, viewer.Found{Name: "Ball", Mask: mask.Mask(), Method: "import", Look: explore.Look{Opacity: ball.opacity}})
	}
	return found
}

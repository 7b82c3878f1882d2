package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/ingest/synth"
	"voxroom/internal/explore"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/slice"
)

// At the models' working spacing, the codes have all of the scan's 43 M voxels too.
var turnedCT = synth.AxialGrid([3]int{350, 350, 350}, volume.Vec{1.5, 1.5, 1.5})

// timeTurning times the whole window while the 3D view is turned at full quality.
func timeTurning(o options) {
	d := serve(o.voxroom)
	defer d.stop()
	id := d.analyse(turnedCT)
	w := newWindow(d, o.pictures)
	defer w.session.Close()
	w.ui.Thorough = true
	w.session.Open(id)
	w.settle()
	r := w.session.Reading
	tree := r.Structures()

	fmt.Print("| Turning a CT of 350×350×350 at 1920×1080: frames a second, median (slowest) | M voxels drawn | Four views | 3D enlarged | And no side panels |\n|---|---|---|---|---|\n")
	for _, row := range []struct {
		name, picture string
		show          func()
	}{
		{"The model's bones, a mask", "mask", func() {}},
		{"Grey values, shaded", "grey", func() { r.ImageOnly, r.MIP = true, false }},
		{"Grey values, MIP", "mip", func() { r.ImageOnly, r.MIP = true, true }},
		{"The tree's bone and lung, from codes", "nodes", func() {
			r.ImageOnly = false
			r.Point(within(r, spine), true)
			r.Point(within(r, lung), false)
			tree.Toggle(tree.Current())
		}},
		{"The whole tree, see-through", "tree", func() { tree.Isolate(explore.Root) }},
	} {
		row.show()
		w.settle()
		scene := r.Scene(slice.Plane{})
		grid, ok := scene.Surfaces()
		if !ok {
			grid = scene.Grey.Grid
		}
		fmt.Printf("| %s | %.1f | %s |", row.name, float64(grid.Voxels())/1e6, w.turn())
		w.photograph(row.picture + "-four")
		r.Active, r.Maximised = viewer.Solid, true
		fmt.Printf(" %s |", w.turn())
		w.photograph(row.picture + "-enlarged")
		w.ui.Pressed("f")
		fmt.Printf(" %s |\n", w.turn())
		w.ui.Pressed("f")
		r.Maximised = false
	}
	fmt.Println()
}

// turn drags the 3D view to directions all around the body, for a third of a second or at least eight frames.
func (w *window) turn() string {
	const x, y, fullTurn, step = 1000, 800, 785, 300 // points; the step is the golden angle
	io, r := imgui.CurrentIO(), w.session.Reading
	r.LookFrom(0)
	w.point(x, y, true)
	defer io.AddMouseButtonEvent(0, false)
	var frames []time.Duration
	for began := time.Now(); len(frames) < 8 || time.Since(began) < time.Second/3; {
		facing := r.Normal(viewer.Solid)
		io.AddMousePosEvent(x+float32((len(frames)+1)*step%fullTurn), y)
		if frames = append(frames, w.until(always)); r.Normal(viewer.Solid) == facing {
			check(errors.New("the drag did not turn the 3D view"))
		}
	}
	w.checkPicture()
	slices.Sort(frames)
	return fmt.Sprintf("%.0f (%.0f)", 1/frames[len(frames)/2].Seconds(), 1/frames[len(frames)-1].Seconds())
}

// checkPicture ends the benchmark unless the 3D view is neither empty nor filled.
func (w *window) checkPicture() {
	at := pane(viewer.Solid)
	if w.session.Reading.Maximised {
		at = at.Union(pane(viewer.Axial))
	}
	picture, bright := w.screen.Capture(), 0
	for n := range at.Dx() * at.Dy() {
		if c := picture.RGBAAt(at.Min.X+n%at.Dx(), at.Min.Y+n/at.Dx()); max(c.R, c.G, c.B) > 20 {
			bright++
		}
	}
	if share := float64(bright) / float64(at.Dx()*at.Dy()); share < 0.025 || share > 0.6 { // the captions take under 0.01
		w.photograph("wrong")
		check(fmt.Errorf("%.1f%% of the 3D view is not black", 100*share))
	}
}

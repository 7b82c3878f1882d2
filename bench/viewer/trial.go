package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/internal/volume"
	"voxroom/viewer"
)

// load is one size of input.
type load struct {
	dims    [3]int
	spacing volume.Vec // of the CT
	listed  int32      // series in the worklist
}

var loads = []load{
	{[3]int{64, 64, 64}, volume.Vec{5, 5, 5}, 10},
	{[3]int{512, 512, 120}, volume.Vec{0.75, 0.75, 1.25}, 1000},
	{[3]int{512, 512, 1200}, volume.Vec{0.75, 0.75, 1.25}, 10000},
}

type result struct {
	name          string
	took, longest time.Duration // in all, and the longest frame
	peakMB        int
}

// trial times the actions on one load.
type trial struct {
	*window
	load
	daemon  *daemon
	results []result
}

// timeActions prints the time of each action on each load.
func timeActions(o options) {
	d := serve(o.voxroom)
	defer d.stop()
	w := newWindow(d, o.pictures)
	defer w.session.Close()
	var columns [][]result
	// The first round compiles the shaders and is not reported.
	for _, l := range slices.Concat(loads[:1], loads[:o.loads]) {
		w.session.Open(nothing)
		d.stop()
		d.listed.Store(l.listed)
		d.start()
		w.until(func() bool { return w.session.Offline == nil && w.session.Worklist.Len() == int(l.listed) })
		t := &trial{window: w, load: l, daemon: d}
		t.run()
		columns = append(columns, t.results)
	}
	printResults(columns[1:])
}

func printResults(columns [][]result) {
	fmt.Print("| Milliseconds (longest frame) |")
	for _, l := range loads[:len(columns)] {
		fmt.Printf(" %d×%d×%d, %d series |", l.dims[0], l.dims[1], l.dims[2], l.listed)
	}
	fmt.Printf(" Growth | Peak MB |\n%s|\n", strings.Repeat("|---", len(columns)+3))
	last, before := columns[len(columns)-1], columns[max(len(columns)-2, 0)]
	for n, r := range last {
		fmt.Printf("| %s |", r.name)
		for _, column := range columns {
			fmt.Printf(" %.0f (%.0f) |", milliseconds(column[n].took), milliseconds(column[n].longest))
		}
		fmt.Printf(" %.1f | %d |\n", r.took.Seconds()/before[n].took.Seconds(), r.peakMB)
	}
	fmt.Print("| Peak MB |")
	for _, column := range columns {
		fmt.Printf(" %d |", slices.MaxFunc(column, func(a, b result) int { return a.peakMB - b.peakMB }).peakMB)
	}
	fmt.Print(" | |\n\n")
}

// steps times an action so many times, each until a frame shows it done, and notes the median.
func (t *trial) steps(name string, count int, done func() bool, act func(step int)) {
	t.finish()
	t.longest = 0
	restartPeak()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("action", fmt.Sprint(t.dims[2], ": ", name))))
	defer pprof.SetGoroutineLabels(context.Background())
	took := median(count, func(step int) {
		act(step)
		t.until(done)
	})
	t.results = append(t.results, result{name, took, t.longest, peakMB()})
	if notice, _, ok := t.session.Notice(); ok && notice.Cause != nil {
		check(fmt.Errorf("%s: %s: %w", name, notice.Title, notice.Cause))
	} else if ok {
		t.session.Dismiss()
	}
}

// once times an action until all the work that follows from it is done.
func (t *trial) once(name string, act func()) { t.steps(name, 1, t.shown, func(int) { act() }) }

func always() bool { return true }

// expect ends the benchmark if an action has missed its mark, as its time would then mean nothing.
func (t *trial) expect(holds bool) {
	if !holds {
		t.photograph("missed")
		check(errors.New(t.results[len(t.results)-1].name + ": that did not have its effect"))
	}
}

// pane returns where one of the four views lies.
func pane(p viewer.Pane) image.Rectangle {
	size := image.Pt(644, 502)
	corner := image.Pt(300+int(p)%2*(size.X+2), 48+int(p)/2*(size.Y+2))
	return image.Rectangle{Min: corner, Max: corner.Add(size)}
}

// pixel returns where a view shows a place in the scan.
func (t *trial) pixel(p viewer.Pane, shares volume.Vec) (x, y float32) {
	r, at := t.session.Reading, pane(p)
	across, down := r.Plane(p, at.Dx(), at.Dy()).Project(within(r, shares))
	return float32(at.Min.X) + float32(across), float32(at.Min.Y) + float32(down)
}

// hover brings the mouse to a place in a view.
func (t *trial) hover(p viewer.Pane, shares volume.Vec) {
	x, y := t.pixel(p, shares)
	t.point(x, y, false)
}

func click() {
	imgui.CurrentIO().AddMouseButtonEvent(0, true)
	imgui.CurrentIO().AddMouseButtonEvent(0, false)
}

// dragged times the frames of a drag through places in a view, and leaves the button down.
func (t *trial) dragged(name string, p viewer.Pane, button imgui.MouseButton, path ...volume.Vec) {
	const perLeg = 8
	t.hover(p, path[0])
	imgui.CurrentIO().AddMouseButtonEvent(int32(button), true)
	var pixels []imgui.Vec2
	for n := 1; n <= perLeg*(len(path)-1); n++ {
		from, to := path[(n-1)/perLeg], path[(n-1)/perLeg+1]
		x, y := t.pixel(p, from.Add(to.Sub(from).Scale(float64((n-1)%perLeg+1)/perLeg)))
		pixels = append(pixels, imgui.Vec2{X: x, Y: y})
	}
	t.steps(name, len(pixels), always, func(step int) { imgui.CurrentIO().AddMousePosEvent(pixels[step].X, pixels[step].Y) })
}

// release lets go of the mouse's buttons.
func release() {
	for button := range int32(3) {
		imgui.CurrentIO().AddMouseButtonEvent(button, false)
	}
}

// drawn times a drag of the left button from its release on.
func (t *trial) drawn(name string, p viewer.Pane, path ...volume.Vec) {
	t.dragged(name, p, imgui.MouseButtonLeft, path...)
	t.results = t.results[:len(t.results)-1]
	t.once(name, release)
}

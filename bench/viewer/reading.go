package main

import (
	"fmt"
	"time"

	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

const listedSeries = 10000

var largeCT = synth.AxialGrid([3]int{512, 512, 600}, volume.Vec{0.7, 0.7, 0.7})

// timeReading times the opening of a large CT, and the frames of the commonest gestures.
func timeReading(o options) {
	d := serve(o.voxroom)
	defer d.stop()
	id := d.analyse(largeCT)
	d.listed.Store(listedSeries)
	forgetPeak()

	began := time.Now()
	w := newWindow(d, o.pictures)
	defer w.session.Close()
	fmt.Printf("| 1920×1080, a CT of 512×512×600 | |\n|---|---|\n| Start to a worklist of %d series | %.0f ms |\n", listedSeries, milliseconds(time.Since(began)))

	w.session.Open(id)
	r := w.session.Reading
	first := w.until(func() bool { return r.Scan != nil || r.Trouble != nil })
	fmt.Printf("| Click to first slice | %.0f ms |\n| Click to all slices, structures and 3D | %.0f ms |\n", milliseconds(first), milliseconds(first+w.settle()))
	opened := w.timeGestures()
	r.Kept.Add(r.Index, organs()...)
	w.settle()
	for n, kept := range w.timeGestures() {
		fmt.Printf("| %s | %.0f frames a second; %.0f with three kept structures |\n", kept.name, 1/opened[n].frame.Seconds(), 1/kept.frame.Seconds())
	}
	w.timeBrush()
	fmt.Printf("| Peak memory, for a volume of %d MB | %d MB |\n\n", len(r.Scan.Data)>>20, peakMB())
	w.photograph("reading")
}

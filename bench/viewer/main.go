// Command viewer times the viewer's window, drawn without a display, and its 3D view beside VTK's.
// Run it with make bench-viewer; docs/viewer.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/viewer/render"
)

// The GL context belongs to one thread.
func init() { runtime.LockOSThread() }

func main() {
	voxroom := flag.String("voxroom", "bin/voxroom", "the daemon's executable")
	python := flag.String("python", "python3", "a Python with VTK")
	scan := flag.String("scan", "/usr/share/mricron/templates/ch2.nii.gz", "a NIfTI file for the 3D view")
	only := flag.String("only", "", "window or 3d; by default both")
	flag.Parse()
	debug.SetGCPercent(20) // as voxroom-view does

	err := render.StartHeadless()
	if err == nil {
		fmt.Printf("%s, %d cores\n\n", gl.GoStr(gl.GetString(gl.RENDERER)), runtime.GOMAXPROCS(0))
	}
	if err == nil && *only != "3d" {
		err = timeWindow(context.Background(), *voxroom)
	}
	if err == nil && *only != "window" {
		err = timeSolid(*scan, *python)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "viewer:", err)
		os.Exit(1)
	}
}

// median returns the median time of so many frames, each drawn to the end.
func median(frames int, draw func(frame int)) time.Duration {
	times := make([]time.Duration, frames)
	for n := range times {
		began := time.Now()
		draw(n)
		gl.Finish()
		times[n] = time.Since(began)
	}
	slices.Sort(times)
	return times[frames/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// Command viewer times the viewer's window, drawn without a display, and its 3D view beside VTK's.
// Its argument names the table to print. Run it with make bench-viewer; docs/viewer.md has the method.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"time"

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/viewer/render"
)

// The GL context belongs to one thread.
func init() { runtime.LockOSThread() }

type options struct {
	voxroom, python, scan, pictures, profile string
	loads                                    int
}

var tables = map[string]func(options){"actions": timeActions, "reading": timeReading, "turning": timeTurning, "vtk": timeSolid}

func main() {
	var o options
	flag.StringVar(&o.voxroom, "voxroom", "bin/voxroom", "the daemon's executable")
	flag.StringVar(&o.python, "python", "python3", "a Python with VTK, for the table vtk")
	flag.StringVar(&o.scan, "scan", "/usr/share/mricron/templates/ch2.nii.gz", "a NIfTI file, for the table vtk")
	flag.StringVar(&o.pictures, "pictures", "", "a folder for a PNG of the window after each phase")
	flag.StringVar(&o.profile, "profile", "", "a file for a CPU profile, in which each action has a tag")
	flag.IntVar(&o.loads, "loads", len(loads), "how many of the sizes to run, for the table actions")
	flag.Parse()
	debug.SetGCPercent(20) // as voxroom-view does
	if err := run(o, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "viewer:", err)
		os.Exit(1)
	}
}

func run(o options, name string) (err error) {
	defer func() {
		cause := recover()
		if f, ok := cause.(failure); ok {
			err = f.error
		} else if cause != nil {
			panic(cause)
		}
	}()
	if tables[name] == nil {
		return fmt.Errorf("name one table of %v", slices.Sorted(maps.Keys(tables)))
	}
	check(render.StartHeadless())
	fmt.Printf("%s, OpenGL %s, %d cores\n\n", render.Renderer(), gl.GoStr(gl.GetString(gl.VERSION)), runtime.GOMAXPROCS(0))
	if o.profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(o.profile))))
		defer pprof.StopCPUProfile()
	}
	tables[name](o)
	return nil
}

// failure ends the benchmark by way of its deferred calls, which stop the daemon and remove its files.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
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

// forgetPeak starts the count of peak memory again, so that making the input is no part of it.
func forgetPeak() {
	debug.FreeOSMemory()
	restartPeak()
}

func restartPeak() { check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) }

func peakMB() int {
	kB := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))[1]
	return must(strconv.Atoi(string(kB))) >> 10
}

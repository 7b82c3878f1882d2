package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"voxroom/ingest/nifti"
	"voxroom/internal/analysis"
	"voxroom/internal/explore/edges"
	"voxroom/internal/explore/strokes"
	"voxroom/internal/explore/wand"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

//go:embed forest_peer.py
var forestPeer string

var largeDims = [3]int{512, 512, 300}

// timeLargeCT enlarges the corpus's abdomen and its liver strokes, and then paints and erases one more,
// clicks and keeps, by the calls that the viewer makes.
func timeLargeCT(corpus, python string) error {
	small, err := nifti.ReadFile(filepath.Join(corpus, abdomen))
	if err != nil {
		return err
	}
	smallMarks, err := corpusMarks(corpus, "ct-liver")
	if err != nil {
		return err
	}
	scan, marks := enlarge(small, smallMarks)
	result, err := analyse(scan, nil)
	if err != nil {
		return err
	}
	c, err := strokes.New(scan, result.Analysis, result.Codes, strokes.Options{})
	if err != nil {
		return err
	}
	painted, whole := structure.FromLabels(largeDims, marks.Data), structure.Box{High: largeDims}
	at := wellInside(painted[inside], scan.Grid().Spacing(), rand.New(rand.NewPCG(1, 1)))
	stroke := structure.FromBox(largeDims, structure.Box{Low: [3]int{at[0], at[1] + 3, at[2]}, High: [3]int{at[0] + 40, at[1] + 4, at[2] + 1}})
	c.Match(painted)
	var toSlices, toVolume, toRegion, toNext, toKept timing
	for round := range 11 {
		start, now := startWatch(), map[uint8]*structure.Mask{inside: painted[inside], outside: painted[outside]}
		if round%2 == 1 {
			now[inside] = now[inside].Union(stroke)
		}
		c.Match(now)
		segmentation, err := c.Segment()
		if err != nil {
			return err
		}
		for axis, index := range at {
			slice := whole
			slice.Low[axis], slice.High[axis] = index, index+1
			segmentation.Masks(slice)
		}
		toSlices.add(start)
		segmentation.Masks(whole)
		toVolume.add(start)
	}
	var dense [analysis.MaxCodes]bool
	for code, mean := range result.Analysis.Means {
		dense[code] = mean > 130
	}
	for range 3 {
		start := startWatch()
		regions := wand.Find(scan, result.Analysis, result.Codes, at)
		regions.Mask(regions.Likeliest)
		toRegion.add(start)
		start = startWatch()
		regions.Mask(min(regions.Likeliest+1, regions.Count()-1))
		toNext.add(start)
		start = startWatch()
		if _, err := edges.FromLabels(scan, result.Analysis.Grid.Dims, result.Codes, &dense); err != nil {
			return err
		}
		toKept.add(start)
	}
	fmt.Println("| From | To | Time | CPU time |\n|---|---|---|---|")
	toSlices.print("A stroke | Three slices")
	toVolume.print("A stroke | The whole volume")
	toRegion.print("A click | The first region")
	toNext.print("A notch of the wheel | The next region")
	toKept.print("Keeping the skeleton's codes | Its mask")
	forest, err := timeForest(python, scan, marks)
	if err == nil {
		fmt.Printf("| A stroke, by the forest | The whole volume | %.0f s, %.0f times ours | |\n", forest, forest/median(toVolume.wall))
	}
	return err
}

// timing holds the seconds of some runs.
type timing struct{ wall, cpu []float64 }

type watch struct {
	wall time.Time
	cpu  float64
}

func startWatch() watch { return watch{time.Now(), cpuSeconds()} }

func (t *timing) add(since watch) {
	t.wall, t.cpu = append(t.wall, time.Since(since.wall).Seconds()), append(t.cpu, cpuSeconds()-since.cpu)
}

func (t *timing) print(cells string) {
	fmt.Printf("| %s | %.0f ms | %.0f ms |\n", cells, 1000*median(t.wall), 1000*median(t.cpu))
}

// cpuSeconds sums all threads, and so bounds the time on an idle machine.
func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// enlarge repeats voxels and adds a scanner's noise. Each mark becomes a dab on one slice.
func enlarge(small *volume.Volume, smallMarks []uint8) (scan, marks *volume.Volume) {
	grid, from, random := small.Grid(), small.Dims, rand.New(rand.NewPCG(1, 1))
	for axis, n := range largeDims {
		grid.Dims[axis], grid.Steps[axis] = n, grid.Steps[axis].Scale(float64(from[axis])/float64(n))
	}
	scan, marks = volume.New(grid, volume.Int16), volume.New(grid, volume.Uint8)
	values, samples, n := make([]float32, from[0]*from[1]), volume.Samples[int16](scan.Data), 0
	for k := range largeDims[2] {
		z := k * from[2] / largeDims[2]
		small.SliceValues(values, z)
		for j := range largeDims[1] {
			for i := range largeDims[0] {
				pixel := j*from[1]/largeDims[1]*from[0] + i*from[0]/largeDims[0]
				samples[n] = int16(values[pixel] + 40*(random.Float32()-0.5))
				if (k+1)*from[2]/largeDims[2] > z && (i+j)%2 == 0 {
					marks.Data[n] = smallMarks[z*len(values)+pixel]
				}
				n++
			}
		}
	}
	return scan, marks
}

func timeForest(python string, scan, marks *volume.Volume) (seconds float64, err error) {
	dir, err := os.MkdirTemp("", "bench-strokes-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	peer := exec.Command(python, "-c", forestPeer)
	for i, v := range []*volume.Volume{scan, marks} {
		path := filepath.Join(dir, strconv.Itoa(i)+".nii")
		if err := nifti.Write(path, v); err != nil {
			return 0, err
		}
		peer.Args = append(peer.Args, path)
	}
	peer.Stderr = os.Stderr
	out, err := peer.Output()
	if err != nil {
		return 0, fmt.Errorf("the forest: %w", err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}

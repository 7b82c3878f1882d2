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
	"voxroom/internal/explore/strokes"
	"voxroom/internal/volume"
)

//go:embed forest_peer.py
var forestPeer string

var largeDims = [3]int{512, 512, 300}

// timeLargeCT enlarges the corpus's abdomen and its liver strokes, and then paints and erases one more.
func timeLargeCT(corpus, python string) error {
	small, err := nifti.ReadFile(filepath.Join(corpus, "labelled", "ct-organs", "abdomen", "ct.nii.gz"))
	if err != nil {
		return err
	}
	smallMarks, err := corpusMarks(corpus, "ct-liver")
	if err != nil {
		return err
	}
	scan, marks := enlarge(small, smallMarks)
	result, err := analyse(scan)
	if err != nil {
		return err
	}
	c, err := strokes.New(scan, result.Analysis, result.Codes, strokes.Options{})
	if err != nil {
		return err
	}
	paint(c, marks.Data)

	first, stroke := slices.Index(marks.Data, inside)+3*largeDims[0], make([]int, 40)
	for i := range stroke {
		stroke[i] = first + i
	}
	var toSlices, toVolume, slicesCPU, volumeCPU []float64
	for round := range 11 {
		start, startCPU := time.Now(), cpuSeconds()
		c.Paint(uint8(round%2*inside), stroke)
		segmentation, err := c.Segment()
		if err != nil {
			return err
		}
		for axis, index := range [3]int{first % largeDims[0], first / largeDims[0] % largeDims[1], first / largeDims[0] / largeDims[1]} {
			low, high := [3]int{}, largeDims
			low[axis], high[axis] = index, index+1
			segmentation.Labels(low, high)
		}
		toSlices, slicesCPU = append(toSlices, time.Since(start).Seconds()), append(slicesCPU, cpuSeconds()-startCPU)
		segmentation.Labels([3]int{}, largeDims)
		toVolume, volumeCPU = append(toVolume, time.Since(start).Seconds()), append(volumeCPU, cpuSeconds()-startCPU)
	}
	fmt.Printf("stroke to three slices  %.0f ms (%.0f ms of CPU)\n", 1000*median(toSlices), 1000*median(slicesCPU))
	fmt.Printf("stroke to whole volume  %.0f ms (%.0f ms of CPU)\n", 1000*median(toVolume), 1000*median(volumeCPU))
	forest, err := timeForest(python, scan, marks)
	if err == nil {
		fmt.Printf("forest, whole volume    %.0f s, %.0f times ours\n", forest, forest/median(toVolume))
	}
	return err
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

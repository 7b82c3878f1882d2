//go:build cuda

// Command gpu times features plus codes on the card, beside PyTorch where that is installed.
// Its arguments are ONNX files. See docs/cuda.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/cuda"
	"voxroom/internal/nn/cuda/driver"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

var (
	python  = flag.String("python", "python3", "an interpreter that has PyTorch")
	peer    = flag.String("peer", "peer.py", "the peer's script")
	sizes   = flag.String("sizes", "64x64x64,320x320x64,512x512x16", "the volumes, each side a multiple of 16")
	repeats = flag.Int("repeats", 4, "runs of each side, of which the best counts")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	card, err := driver.Open()
	if err != nil {
		log.Fatal(err)
	}
	backend, err := cuda.New(card)
	if err != nil {
		log.Fatal(err)
	}
	version, err := exec.Command(*python, "-c", "import torch; assert torch.cuda.is_available(); print(torch.__version__, end='')").Output()
	racing := err == nil
	if !racing {
		version = []byte("with CUDA not found")
	}
	fmt.Printf("%s, PyTorch %s; speeds in million voxels a second\n\n", card.Name(), version)
	fmt.Println("| Network | Volume | Whole analysis, s | voxroom | PyTorch | Its mode | Ratio | Same codes |")
	fmt.Println(strings.Repeat("|---", 8) + "|")
	var failures []error
	for _, file := range flag.Args() {
		for size := range strings.SplitSeq(*sizes, ",") {
			if err := printRow(backend, file, size, racing); err != nil {
				failures = append(failures, fmt.Errorf("%s at %s: %w", file, size, err))
			}
		}
	}
	if err := errors.Join(failures...); err != nil {
		log.Fatal(err)
	}
}

func printRow(backend nn.Backend, file, size string, racing bool) error {
	var dims [3]int
	if _, err := fmt.Sscanf(size, "%dx%dx%d", &dims[0], &dims[1], &dims[2]); err != nil {
		return err
	}
	v := waves(dims)
	model := &config.Model{Name: strings.TrimSuffix(filepath.Base(file), ".onnx"), Network: file, Normalisation: config.Normalisation{Method: config.None}}
	var result *pipeline.Result
	var codes, whole []float64
	for range *repeats {
		var err error
		if result, err = pipeline.Run(context.Background(), backend, []*volume.Volume{v}, model, pipeline.Options{}); err != nil {
			return err
		}
		total := 0.0
		for _, seconds := range result.Seconds {
			total += seconds
		}
		codes, whole = append(codes, result.Seconds["codes"]), append(whole, total)
	}

	millions, theirs := float64(v.Voxels())/1e6, "not measured | | |"
	var err error
	if racing {
		var r peerResult
		if r, err = runPeer(model, v, result); err == nil {
			theirs = fmt.Sprintf("%.4g | %s | %.2f | %.1f%%", millions/r.Seconds, r.Mode, r.Seconds/slices.Min(codes), 100*r.Same)
		}
	}
	fmt.Printf("| %s | %s | %.2f | %.4g | %s |\n", model.Name, size, slices.Min(whole), millions/slices.Min(codes), theirs)
	return err
}

// waves is a volume with structure and noise. Speed does not depend on what it shows.
func waves(dims [3]int) *volume.Volume {
	v := volume.New(volume.IndexGrid(dims), volume.Float32)
	values := volume.Samples[float32](v.Data)
	for i, noise := range nntest.Noise(1, len(values)) {
		x, y, z := float64(i%dims[0]), float64(i/dims[0]%dims[1]), float64(i/dims[0]/dims[1])
		values[i] = float32(0.5+0.4*math.Sin(x/9+z/7)*math.Cos(y/13)) + noise/20
	}
	return v
}

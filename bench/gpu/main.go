//go:build cuda

// Command gpu times features plus codes on the card, beside PyTorch where that is installed.
// Its arguments are ONNX files. See docs/cuda.md.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/cuda"
	"voxroom/internal/nn/cuda/driver"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

var (
	python  = flag.String("python", "python3", "an interpreter that has PyTorch and onnx; empty for no peer")
	script  = flag.String("peer", "peer.py", "the peer's script")
	sizes   = flag.String("sizes", "64x64x64,256x288x96,512x480x32", "the volumes, each side a multiple of 16")
	repeats = flag.Int("repeats", 8, "runs of each side, of which the best counts")
)

// row is one network on one volume.
type row struct {
	model        *config.Model
	volume       *volume.Volume
	result       *pipeline.Result
	codes, whole float64 // seconds
	peer         *peerResult
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	card, err := driver.Open()
	if err != nil {
		return err
	}
	backend, err := cuda.New(card)
	if err != nil {
		return err
	}
	rows, err := listRows()
	if err != nil {
		return err
	}
	for _, r := range rows {
		if err := r.time(backend); err != nil {
			return fmt.Errorf("%s on %v: %w", r.model.Name, r.volume.Dims, err)
		}
	}

	kernels := timeKernels(backend)

	var peer peerReport
	if exec.Command(*python, "-c", "import onnx, torch; torch.cuda.init()").Run() == nil {
		peer, err = runPeer(rows)
	}
	fmt.Printf("%s, PyTorch %s; speeds in million voxels a second\n\n", card.Name(), cmp.Or(peer.Version, "with CUDA not found"))
	fmt.Println("| Network | Volume | Whole analysis, s | voxroom | PyTorch | Its mode | Ratio | Same codes |")
	fmt.Println(strings.Repeat("|---", 8) + "|")
	for _, r := range rows {
		r.print()
	}
	printKernels(kernels, peer.Peaks)
	return err
}

func listRows() (rows []*row, err error) {
	var volumes []*volume.Volume
	for size := range strings.SplitSeq(*sizes, ",") {
		var dims [3]int
		if _, err := fmt.Sscanf(size, "%dx%dx%d", &dims[0], &dims[1], &dims[2]); err != nil {
			return nil, fmt.Errorf("size %q: %w", size, err)
		}
		volumes = append(volumes, waves(dims))
	}
	for _, file := range flag.Args() {
		model := &config.Model{Name: strings.TrimSuffix(filepath.Base(file), ".onnx"), Network: file, Normalisation: config.Normalisation{Method: config.None}}
		for _, v := range volumes {
			rows = append(rows, &row{model: model, volume: v, codes: math.Inf(1)})
		}
	}
	return rows, nil
}

// time does a whole analysis, and then repeats all but the fitting of its codebook.
func (r *row) time(backend nn.Backend) (err error) {
	var options pipeline.Options
	for range 1 + *repeats {
		began := time.Now()
		if r.result, err = pipeline.Run(context.Background(), backend, []*volume.Volume{r.volume}, r.model, options); err != nil {
			return err
		}
		if options.Like == nil {
			r.whole, options.Like = time.Since(began).Seconds(), r.result.Analysis
		}
		r.codes = min(r.codes, r.result.Seconds["codes"])
	}
	return nil
}

func (r *row) print() {
	dims, millions, theirs := r.volume.Dims, float64(r.volume.Voxels())/1e6, "not measured | | |"
	if p := r.peer; p != nil {
		theirs = fmt.Sprintf("%.0f | %s | %.2f | %.1f%%", millions/p.Seconds, p.Mode, p.Seconds/r.codes, 100*p.Same)
	}
	fmt.Printf("| %s | %d×%d×%d | %.2f | %.0f | %s |\n", r.model.Name, dims[0], dims[1], dims[2], r.whole, millions/r.codes, theirs)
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

// Command mesh times marching cubes beside VTK's flying edges. Run it with make bench-mesh;
// docs/export.md has the method.
package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

//go:embed flying_edges.py
var vtkPeer string

const runs = 5

var (
	python = flag.String("python", "python3", "a Python with VTK")
	head   = flag.String("scan", "/usr/share/mricron/templates/ch2.nii.gz", "an 8-bit NIfTI file")
)

// selection is the codes from first to last. A scan's values, in 256 steps, stand in for its codes.
type selection struct {
	name        string
	first, last int
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "mesh:", err)
		os.Exit(1)
	}
}

func run() error {
	mri, err := nifti.ReadFile(*head)
	if err != nil {
		return err
	} else if mri.Type != volume.Uint8 {
		return fmt.Errorf("%s is not 8-bit", *head)
	}
	ct := synth.Phantom(synth.AxialGrid([3]int{512, 512, 300}, volume.Vec{0.7, 0.7, 1}))
	steps := make([]byte, ct.Voxels())
	for n, sample := range volume.Samples[uint16](ct.Data) {
		steps[n] = byte(sample / 8)
	}
	fmt.Printf("Milliseconds on %d cores, and VTK ÷ voxroom\n\n", runtime.GOMAXPROCS(0))
	fmt.Println("| Selection | Triangles | VTK | From codes | From a mask | VTK, smoothed | From codes, smoothed | Listing the bricks' codes, once |\n|---|---|---|---|---|---|---|---|")
	if err := race(mri.Grid(), mri.Data, selection{"Head MRI, brightest tissue", 180, 255}, selection{"Head MRI, white matter", 100, 125}, selection{"Head MRI, whole head", 30, 255}); err != nil {
		return err
	}
	return race(ct.Grid(), steps, selection{"CT phantom, spine", 170, 255}, selection{"CT phantom, trunk", 70, 255})
}

func race(grid volume.Grid, codes []byte, selections ...selection) error {
	var index *mesh.Codes
	indexing := median(func() { index = mesh.NewCodes(grid, codes) })
	header := &volume.Header{Dims: grid.Dims, Geometry: grid.Geometry()}
	for _, s := range selections {
		var member [256]bool
		for code := s.first; code <= s.last; code++ {
			member[code] = true
		}
		mask := structure.Where(grid.Dims, func(i, j, k int) bool { return member[codes[(k*grid.Dims[1]+j)*grid.Dims[0]+i]] })
		vtk, err := timePeer(mask)
		if err != nil {
			return err
		}
		triangles := 0
		ours := func(surface func() (*mesh.Mesh, error)) float64 {
			return median(func() {
				if m, failure := surface(); failure != nil {
					err = failure
				} else if triangles = len(m.Triangles); len(m.Vertices) != vtk.Vertices {
					err = fmt.Errorf("%s: %d vertices, where VTK has %d", s.name, len(m.Vertices), vtk.Vertices)
				}
			})
		}
		stepped := ours(func() (*mesh.Mesh, error) { return index.Surface(&member, mesh.Stepped) })
		masked := ours(func() (*mesh.Mesh, error) { return mesh.FromMask(mask, header, mesh.Stepped) })
		smooth := ours(func() (*mesh.Mesh, error) { return index.Surface(&member, mesh.Smooth) })
		if err != nil {
			return err
		}
		fmt.Printf("| %s, %d×%d×%d | %d | %.1f | %.1f (%.1f×) | %.1f (%.1f×) | %.0f | %.0f (%.1f×) | %.1f |\n", s.name, grid.Dims[0], grid.Dims[1], grid.Dims[2],
			triangles, vtk.Stepped, stepped, vtk.Stepped/stepped, masked, vtk.Stepped/masked, vtk.Smooth, smooth, vtk.Smooth/smooth, indexing)
	}
	return nil
}

// median returns milliseconds.
func median(work func()) float64 {
	times := make([]float64, runs)
	for n := range times {
		runtime.GC()
		began := time.Now()
		work()
		times[n] = time.Since(began).Seconds() * 1000
	}
	slices.Sort(times)
	return times[runs/2]
}

type peerResult struct {
	Stepped, Smooth float64
	Vertices        int
}

func timePeer(mask *structure.Mask) (result peerResult, err error) {
	file, err := os.CreateTemp("", "voxroom-bench")
	if err != nil {
		return result, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	dims := mask.Dims()
	inside := make([]byte, dims[0]*dims[1]*dims[2])
	mask.Fill(inside, 1)
	if _, err := file.Write(inside); err != nil {
		return result, err
	}
	job, err := json.Marshal(map[string]any{"File": file.Name(), "Dims": dims, "Threads": runtime.GOMAXPROCS(0), "Runs": runs})
	if err != nil {
		return result, err
	}
	peer := exec.Command(*python, "-c", vtkPeer, string(job))
	peer.Stderr = os.Stderr
	output, err := peer.Output()
	if err != nil {
		return result, fmt.Errorf("VTK: %w", err)
	}
	return result, json.Unmarshal(output, &result)
}

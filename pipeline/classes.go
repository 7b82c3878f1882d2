package pipeline

import (
	"math"
	"slices"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/parallel"
)

// newClassifier returns a coder that turns the logits of n classes into each voxel's class.
func newClassifier(backend nn.Backend, n int, imbalance config.Imbalance, threads int) (nn.Coder, error) {
	if cubics := imbalance.Polynomials(); cubics != nil {
		return &corrector{backend: backend, cubics: cubics, threads: threads}, nil
	}
	// The largest logit is that of the nearest unit vector.
	units := make([]float32, n*n)
	for class := range n {
		units[class*n+class] = 1
	}
	return backend.Coder(units, n)
}

// classOfEachCode returns the background where most of a code's voxels are that, or else their
// commonest class. It returns nil if the network has no classes.
func classOfEachCode(result *Result) (classes []uint8) {
	if result.Classes == nil {
		return nil
	}
	n := len(result.Analysis.Classes)
	counts := make([]int, len(result.Analysis.Codebook)*n)
	for i, code := range result.Codes {
		counts[int(code)*n+int(result.Classes[i])]++
	}
	for code, voxels := range result.Analysis.Counts {
		row, class := counts[code*n:][:n], 0
		if 2*row[0] < voxels {
			class = 1 + slices.Index(row[1:], slices.Max(row[1:]))
		}
		classes = append(classes, uint8(class))
	}
	return classes
}

// corrector takes the class whose probability is highest after each has gone through its own cubic.
type corrector struct {
	backend nn.Backend
	cubics  [][4]float64
	threads int
	logits  []float32
}

func (*corrector) Free() {}

func (c *corrector) Encode(dst []uint8, stride int, src nn.Plane) error {
	n, width := src.Channels, src.Rect.Dx()
	c.logits = slices.Grow(c.logits[:0], src.Pixels()*n)[:src.Pixels()*n]
	atOrigin := src
	atOrigin.Rect = src.Rect.Sub(src.Rect.Min)
	if err := nn.Download(c.backend, c.logits, width, atOrigin); err != nil {
		return err
	}
	parallel.For(c.threads, src.Rect.Dy(), func(_, y int) {
		for x := range width {
			dst[y*stride+x] = c.class(c.logits[(y*width+x)*n:][:n])
		}
	})
	return nil
}

// class overwrites the logits.
func (c *corrector) class(logits []float32) (best uint8) {
	nn.Probabilities(logits)
	highest := math.Inf(-1)
	for class, cubic := range c.cubics {
		p := float64(logits[class])
		if corrected := cubic[0] + p*(cubic[1]+p*(cubic[2]+p*cubic[3])); corrected > highest {
			best, highest = uint8(class), corrected
		}
	}
	return best
}

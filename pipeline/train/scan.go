package train

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"voxroom/config"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// Scan is one patient's volumes, one for each channel, and what is known of its voxels.
type Scan struct {
	Volumes []*volume.Volume
	// Masks holds the voxels of each class, and Unknown those whose class nobody gave; both are of the
	// first volume. The mask of the background is nil, as is that of a class that may lie anywhere in it.
	Masks   []*structure.Mask
	Unknown *structure.Mask
}

// Source is a scan that has not been read yet.
type Source struct {
	Patient string
	Name    string // for messages
	Read    func() (*Scan, error)
}

// unknown is the label of a voxel that takes no part in the classes' loss or scores.
const unknown = 255

// labelMasks holds the voxels of some labels. Where they overlap, the later wins.
type labelMasks []labelMask

type labelMask struct {
	label uint8
	*structure.Mask
}

func (s *Scan) masksOn(grid volume.Grid) (masks labelMasks) {
	to := &volume.Header{Dims: grid.Dims, Geometry: grid.Geometry()}
	add := func(label int, mask *structure.Mask) {
		if mask != nil {
			masks = append(masks, labelMask{uint8(label), mask.Carry(&s.Volumes[0].Header, to)})
		}
	}
	for class, mask := range s.Masks {
		add(class, mask)
	}
	add(unknown, s.Unknown)
	return masks
}

func (masks labelMasks) fillRow(labels []uint8, j, k int) {
	clear(labels)
	for _, mask := range masks {
		for _, run := range mask.Row(j, k) {
			for i := run.Start; i < run.End; i++ {
				labels[i] = mask.label
			}
		}
	}
}

// labelsOn returns the class of each point of a grid.
func (s *Scan) labelsOn(grid volume.Grid) []uint8 {
	labels := make([]uint8, grid.Voxels())
	for _, mask := range s.masksOn(grid) {
		mask.Fill(labels, mask.label)
	}
	return labels
}

// Split parts the sources by patient. Unless the recipe names them, a patient is held out if a hash
// of seed and name says so, about one in five, so that adding patients moves none into the test.
func Split(recipe *config.Recipe, sources []Source) (training, heldOut []Source, err error) {
	draws := map[string]uint64{}
	for _, s := range sources {
		sum := sha256.Sum256(fmt.Append(nil, recipe.Training.Seed, " ", s.Patient))
		draws[s.Patient] = binary.LittleEndian.Uint64(sum[:])
	}
	held := recipe.Training.HoldOut
	if held == nil && len(recipe.Classes) > 0 {
		patients := slices.SortedFunc(maps.Keys(draws), func(a, b string) int { return cmp.Compare(draws[a], draws[b]) })
		for i, patient := range patients {
			if i < len(patients)-1 && (i == 0 || draws[patient] < 1<<64/5) {
				held = append(held, patient)
			}
		}
	}
	for _, patient := range held {
		if _, ok := draws[patient]; !ok {
			return nil, nil, fmt.Errorf("hold_out names %q, but no scan is that patient's", patient)
		}
	}
	for _, s := range sources {
		if slices.Contains(held, s.Patient) {
			heldOut = append(heldOut, s)
		} else {
			training = append(training, s)
		}
	}
	return training, heldOut, nil
}

// subject is a scan as training holds it.
type subject struct {
	*pipeline.Prepared
	labels []uint8
	// background is 1 for each class that a voxel labelled 0 may be, and 0 for the others.
	background []float32
	counts     []int     // of each class's voxels
	centres    [][]int32 // some voxels of each class, evenly spread over it
}

const maxCentres = 1 << 14

func newSubject(s *Scan, model *config.Model, threads int) (*subject, error) {
	prepared, err := pipeline.Prepare(s.Volumes, model, threads)
	if err != nil {
		return nil, err
	}
	classes := max(len(model.Classes), 1)
	t := &subject{Prepared: prepared, labels: s.labelsOn(prepared.Grid), counts: make([]int, classes), centres: make([][]int32, classes)}
	for _, mask := range s.Masks {
		if t.background = append(t.background, 0); mask == nil {
			t.background[len(t.background)-1] = 1
		}
	}
	for i, label := range t.labels {
		if t.Outside[i] {
			t.labels[i] = unknown
		} else if label != unknown {
			t.counts[label]++
		}
	}
	t.Outside = nil
	seen := make([]int, classes)
	for i, label := range t.labels {
		if label != unknown {
			if seen[label]*maxCentres/t.counts[label] >= len(t.centres[label]) {
				t.centres[label] = append(t.centres[label], int32(i))
			}
			seen[label]++
		}
	}
	return t, nil
}

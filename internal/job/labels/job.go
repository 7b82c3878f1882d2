package labels

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/lucasb-eyer/go-colorful"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/api"
	"voxroom/internal/structure"
)

// job is the reading of one file.
type job struct {
	Request
	opener *input.Opener
	alive  func()
	found  api.Labels
	// trusted is set once the user's word has stood in for the file's.
	trusted bool
}

func (j *job) run() error {
	file := input.File{Path: j.File}
	h, err := j.opener.Open(file)
	if err != nil {
		return err
	}
	defer h.Close()
	start := make([]byte, min(h.Size, 1024))
	if _, err := h.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if element.HasPrefix(start) || element.LooksBare(start) {
		j.found.Named, err = true, j.readSEG(file, h)
	} else {
		err = j.readArrays(file, h)
	}
	switch {
	case err != nil:
		return errors.New(input.Blame(file, err).Reason)
	case len(j.found.Structures) > 0:
		return nil
	case len(j.found.Warnings) > 0:
		return errors.New("all of its labels lie outside the scan, so they belong to another")
	case j.MayBeEmpty:
		return nil
	}
	return errors.New("it holds no labels: every voxel is 0")
}

// needTrust refuses labels that may be another scan's, unless the user has vouched for them.
func (j *job) needTrust(doubt string) error {
	if j.trusted = j.Trust; !j.Trust {
		return errors.New(doubt + api.TrustHint)
	}
	return nil
}

// add keeps a mask of the scan as a structure. A nil colour gives it one unlike those before it.
func (j *job) add(number int, name string, colour *colorful.Color, mask *structure.Mask) error {
	if j.alive(); mask.Count() == 0 {
		j.found.Warnings = append(j.found.Warnings, fmt.Sprintf("%q lies outside the scan or between its voxels, and was left out", name))
		return nil
	}
	if len(j.found.Structures) == MaxLabels {
		return errTooMany
	}
	s := api.Structure{Work: api.Work{ID: api.NewID(), Review: j.trusted}, Name: fmt.Sprintf("%.200s", name), Opacity: 1, Method: "import"}
	if colour == nil {
		const goldenAngle = 137.5
		colour = new(colorful.Hsv(math.Mod(42+goldenAngle*float64(j.Earlier+len(j.found.Structures)), 360), 0.6, 0.9))
	}
	s.Colour[0], s.Colour[1], s.Colour[2] = colour.Clamped().RGB255()
	var err error
	s.Mask, err = mask.MarshalBinary()
	j.found.Structures, j.found.Values = append(j.found.Structures, s), append(j.found.Values, number)
	return err
}

var errTooMany = fmt.Errorf("it has more than %d different values: it may be an image, and not labels", MaxLabels)

// numbered gathers a mask for each label number, from slices that come in order.
type numbered struct {
	dims     [3]int
	builders map[int]*structure.Builder
}

func newNumbered(dims [3]int) *numbered { return &numbered{dims, map[int]*structure.Builder{}} }

func (n *numbered) addSlice(k int, values []float64) error {
	for j := range n.dims[1] {
		row := values[j*n.dims[0]:][:n.dims[0]]
		for end := 0; end < len(row); {
			start, value := end, row[end]
			for end++; end < len(row) && row[end] == value; {
				end++
			}
			number := math.Round(value)
			// Writers that scale floats into integers leave small errors.
			if math.Abs(value-number) > 0.01 || number < 0 || number > math.MaxUint32 {
				return fmt.Errorf("voxel (%d, %d, %d) is %g, but labels are whole numbers from 0: it may be an image", start, j, k, value)
			}
			if !(number > 0) { // NaN is no label either
				continue
			}
			if n.builders[int(number)] == nil {
				if len(n.builders) == MaxLabels {
					return errTooMany
				}
				n.builders[int(number)] = structure.NewBuilder(n.dims)
			}
			n.builders[int(number)].Add(j, k, start, end)
		}
	}
	return nil
}

package dicom

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// frame is one slice or picture: a stored frame, or one tile of it.
type frame struct {
	*Instance
	index int             // of the stored frame
	tile  image.Rectangle // within it
	// level counts a tile's place along the normal, from 1; it is 0 for a whole frame.
	level int
	plane
	rescale volume.Rescale
	padding *float64
	windows []volume.Window

	// traits tell apart what was acquired differently at one position, in the order of traitLabels.
	traits    [len(traitLabels)]string
	diffusion [2]string // b-value and direction
	when      moment
}

// plane is where a frame lies.
type plane struct {
	placed         bool // origin, across and down are the patient's
	origin         volume.Vec
	across, down   volume.Vec // unit steps to the next column and row
	spacing        [2]float64 // between columns and between rows; 0 if unknown
	thickness, gap float64    // nominal; 0 if unknown
	atDetector     bool       // the spacing is not the patient's
	flat           bool       // a projection or a moment of a loop, never part of a stack
}

func (p *plane) normal() volume.Vec { return p.across.Cross(p.down).Unit() }

// moment orders the repeats of one position.
type moment struct {
	temporal    int
	clock       string
	offset      float64 // ms, from the series' start or the heart's trigger
	acquisition int
}

func byTime(a, b *frame) int {
	return cmp.Or(cmp.Compare(a.when.temporal, b.when.temporal), cmp.Compare(a.when.clock, b.when.clock),
		cmp.Compare(a.when.offset, b.when.offset), cmp.Compare(a.when.acquisition, b.when.acquisition),
		cmp.Compare(a.number, b.number), cmp.Compare(a.index, b.index))
}

func (in *Instance) readFrames(set element.Set) ([]*frame, error) {
	count := in.pixels.count
	perFrame := set.Items(tag.PerFrameFunctionalGroupsSequence)
	if len(perFrame) != 0 && len(perFrame) != count {
		return nil, fmt.Errorf("the header describes %d frames, but counts %d", len(perFrame), count)
	}
	shared := append(set.Item(tag.SharedFunctionalGroupsSequence).Flatten(), set...)
	if isTomogram(set) {
		shared = append(shared, set.Item(tag.DetectorInformationSequence)...)
	}
	frames := make([]*frame, count)
	for i := range frames {
		f := &frame{}
		if i > 0 && len(perFrame) == 0 {
			*f = *frames[0]
		} else {
			attributes := shared
			if len(perFrame) > 0 {
				attributes = append(perFrame[i].Flatten(), shared...)
			}
			if err := f.read(in, attributes); err != nil {
				return nil, err
			}
		}
		f.index, frames[i] = i, f
	}
	switch {
	case slices.Contains(set.Codes(tag.ImageType), "MOSAIC"):
		return splitMosaic(frames, set)
	case set.Has(element.UIHGridSequence) && !frames[0].placed || slices.Contains(set.Codes(tag.ImageType), "VFRAME"):
		return splitGrid(frames, set)
	case count > 1 && (len(perFrame) == 0 || !frames[0].placed):
		return frames, spreadFrames(frames, set)
	}
	return frames, nil
}

func (f *frame) read(in *Instance, a element.Set) error {
	f.Instance, f.tile = in, image.Rect(0, 0, in.pixels.shape.Columns, in.pixels.shape.Rows)
	first := func(tags ...tag.Tag) []float64 {
		for _, t := range tags {
			if numbers := a.Numbers(t); len(numbers) > 0 && !math.IsNaN(numbers[0]) {
				return numbers
			}
		}
		return nil
	}
	text := func(numbers []float64) string {
		if numbers == nil {
			return ""
		}
		return strings.Trim(fmt.Sprintf("%.6g", numbers), "[]")
	}
	kind := a.Codes(tag.FrameType)
	if kind == nil {
		kind = a.Codes(tag.ImageType)
	}
	f.traits = [...]string{
		strings.Join(kind, " "),
		text(first(tag.EchoNumbers)),
		text(first(tag.EffectiveEchoTime, tag.EchoTime)),
		text(first(tag.InversionTime)),
		a.Code(tag.StackID),
	}
	f.when = moment{
		temporal:    a.Int(tag.TemporalPositionIndex, a.Int(tag.TemporalPositionIdentifier, 0)),
		clock:       cmp.Or(a.Code(tag.FrameAcquisitionDateTime), a.Code(tag.AcquisitionDate)+a.Code(tag.AcquisitionTime)),
		acquisition: a.Int(tag.AcquisitionNumber, 0),
	}
	if offset := first(tag.FrameReferenceTime, tag.NominalCardiacTriggerDelayTime, tag.TriggerTime); offset != nil {
		f.when.offset = offset[0]
	}
	if b := first(tag.DiffusionBValue); b != nil {
		f.diffusion = [2]string{text(b), text(first(tag.DiffusionGradientOrientation))}
	}
	f.flat = in.Identity.Modality == "CT" && slices.Contains(kind, "LOCALIZER")
	return cmp.Or(f.readPlane(a), f.readValues(a))
}

// farthest, in mm, is beyond any scanner, and its inverse below any voxel.
const farthest = 1e6

// positive returns x, or 0 unless it is a length.
func positive(x float64) float64 {
	if x > 1/farthest && x < farthest {
		return x
	}
	return 0
}

func allFinite(numbers []float64, count int) bool {
	return len(numbers) == count && !slices.ContainsFunc(numbers, func(x float64) bool { return !volume.Finite(x) })
}

func (p *plane) readPlane(a element.Set) error {
	p.thickness, p.gap = positive(a.Number(tag.SliceThickness, 0)), positive(math.Abs(a.Number(tag.SpacingBetweenSlices, 0)))
	spacing := a.Numbers(tag.PixelSpacing)
	if spacing == nil {
		spacing = a.Numbers(tag.ImagerPixelSpacing)
		p.atDetector = spacing != nil
	}
	if len(spacing) == 2 && positive(spacing[0]) > 0 && positive(spacing[1]) > 0 {
		p.spacing = [2]float64{spacing[1], spacing[0]} // DICOM gives the distance between rows first
	}
	origin, cosines := a.Numbers(tag.ImagePositionPatient), a.Numbers(tag.ImageOrientationPatient)
	if origin == nil || p.spacing[0] == 0 || !slices.ContainsFunc(cosines, func(x float64) bool { return x != 0 }) {
		return nil
	}
	if !allFinite(origin, 3) || !allFinite(cosines, 6) {
		return input.Refuse("the image's position or orientation is not made of numbers")
	}
	if volume.Vec(origin).Norm() > farthest {
		return input.Refuse("the image's position is more than a kilometre from the scanner")
	}
	if a.Code(tag.AnatomicalOrientationType) == "QUADRUPED" {
		return input.Refuse("a quadruped's axes are not supported")
	}
	across, down := volume.Vec(cosines[:3]), volume.Vec(cosines[3:])
	const tolerance = 0.01
	if math.Abs(across.Norm()-1) > tolerance || math.Abs(down.Norm()-1) > tolerance || math.Abs(across.Dot(down)) > tolerance {
		return input.Refuse("the image's row and column directions are not unit vectors at right angles")
	}
	p.placed, p.origin, p.across, p.down = true, volume.Vec(origin), across.Unit(), down.Unit()
	return nil
}

func (f *frame) readValues(a element.Set) error {
	f.rescale = volume.Rescale{Slope: 1}
	if f.pixels.channels != 1 {
		return nil
	}
	if f.pixels.table == nil {
		f.rescale = volume.Rescale{Slope: a.Number(tag.RescaleSlope, 1), Intercept: a.Number(tag.RescaleIntercept, 0)}
		dose := a.Number(tag.DoseGridScaling, 1)
		f.rescale.Slope, f.rescale.Intercept = f.rescale.Slope*dose, f.rescale.Intercept*dose
		if !(math.Abs(f.rescale.Slope)+math.Abs(f.rescale.Intercept) < math.MaxFloat32) {
			return errors.New("the rescale slope or intercept is not a number")
		}
		if stored := a.Int(tag.PixelPaddingValue, math.MinInt); stored != math.MinInt {
			if f.pixels.signed { // whichever VR it was written with
				stored = int(int16(stored))
			}
			f.padding = new(float64(stored)*f.rescale.Slope + f.rescale.Intercept)
		}
	}
	if f.unit = cmp.Or(a.Code(tag.Units), a.Code(tag.DoseUnits), a.Code(tag.RescaleType)); f.unit == "US" { // unspecified
		f.unit = ""
	} else if f.unit == "" && f.Identity.Modality == "CT" && a.Has(tag.RescaleIntercept) && !f.flat {
		f.unit = "HU"
	}
	centers, widths := a.Numbers(tag.WindowCenter), a.Numbers(tag.WindowWidth)
	names := strings.Split(a.Text(tag.WindowCenterWidthExplanation), `\`)
	const maxWindows = 16
	for i := range min(len(centers), len(widths), maxWindows) {
		w := volume.Window{Center: centers[i], Width: widths[i]}
		if i < len(names) {
			w.Name = strings.TrimSpace(names[i])
		}
		if w.Width > 0 && volume.Finite(w.Center+w.Width) {
			f.windows = append(f.windows, w)
		}
	}
	return nil
}

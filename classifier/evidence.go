package classifier

import (
	"slices"

	"voxroom/internal/volume"
)

// Evidence holds facts that no training needs to teach, and that overrule the network.
type Evidence struct {
	// Modality is DICOM's code, or "" if the file does not say.
	Modality string `json:"modality"`
	// Hounsfield: some values lie as far below zero as the fat or air of every CT.
	Hounsfield bool `json:"hounsfield"`
	// Shifted: tissue lies about as far above the background as water lies above air.
	Shifted bool `json:"shifted"`
	// Drawn: much of the foreground is perfectly even, as in a label map and in no measurement.
	Drawn       bool `json:"drawn"`
	Microscopic bool `json:"microscopic"`
}

// Contradicts reports whether a type is of another modality than the one that a file states.
func Contradicts(modality, name string) bool {
	return modality != "" && Modality(name) != "" && Modality(name) != modality
}

// admits reports whether a patient's scan of the modality can be like this.
func (e Evidence) admits(modality string) bool {
	switch {
	case e.Modality == "PT" && modality == "PT":
		return true
	case modality == "" || e.Drawn || e.Microscopic:
		return false
	case e.Modality != "":
		return e.Modality == modality
	case modality == "CT":
		return e.Hounsfield || e.Shifted
	}
	return !e.Hounsfield // MR and PET have no values far below zero
}

// resembles reports whether what was taught under one set of facts may hold under the other.
func (e Evidence) resembles(other Evidence) bool {
	return e.Hounsfield == other.Hounsfield && e.Drawn == other.Drawn && e.Microscopic == other.Microscopic &&
		(e.Modality == other.Modality || e.Modality == "" || other.Modality == "")
}

func weigh(probes []probe, scale levels) Evidence {
	var foreground, even int
	values := make([]float32, len(probes))
	for i := range probes {
		p := &probes[i]
		if values[i] = p.raw; p.value > foregroundShare {
			foreground++
			if near := p.around[0]; near.gradient == [3]float32{} && max(near.ridge, -near.ridge) < 1e-5 {
				even++
			}
		}
	}
	return Evidence{
		Hounsfield: volume.InHounsfield(values),
		Shifted:    scale.tissue > 700 && scale.tissue < 1600,
		Drawn:      even > foreground/4,
	}
}

// minPatientExtent is the longest side, in mm, below which a volume is microscopy.
const minPatientExtent = 10

// Examine describes a volume. It reads a fixed number of voxels, whatever the volume's size.
// A picture, a colour volume and a blank one have no features.
func Examine(v *volume.Volume) (d Description) {
	if v.Flat || v.Channels != 1 || slices.Min(v.Dims[:]) == 1 {
		return d
	}
	field := FieldOf(v)
	d, _ = Describe(field)
	extent := field.Extent()
	d.Microscopic = v.Geometry.Scaled && slices.Max(extent[:]) < minPatientExtent
	if v.Modality != "OT" { // DICOM's "other" says nothing
		d.Modality = v.Modality
	}
	return d
}

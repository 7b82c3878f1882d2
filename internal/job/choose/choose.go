// Package choose decides what analyses a series: its type, its model, and the series of its study
// that fill the model's channels. The daemon and the commands decide alike.
package choose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/internal/volume"
)

// Series is the representative volume of a series.
type Series struct {
	*Profile
	ID    string
	Study string
	// Folder tells which files lie beside each other. It is empty for DICOM.
	Folder   string
	Identity volume.Identity
	// Type and Model are a user's choices. Empty and nil leave them to the classifier and the type.
	Type  string
	Model *config.Model
}

// Choice is how a series is analysed.
type Choice struct {
	classifier.Result
	Model *config.Model
	// Channels are the model's inputs, in order. They include the series, which lies on the first's grid.
	Channels []*Series
	// Note says why a model that comes before this one was not used.
	Note string
}

// Chooser holds what choices depend on.
type Chooser struct {
	Models     *config.Models
	Classifier *classifier.Classifier
	// TrustFolders says that the user has vouched for each folder as one patient's.
	TrustFolders bool
}

// TypeOf returns the user's choice of type, or else the classifier's.
func (c Chooser) TypeOf(s *Series) classifier.Result {
	if s.Type != "" {
		return classifier.Result{Type: s.Type, Confidence: 1}
	}
	return c.Classifier.Name(s.Description)
}

// Choose decides for one series. others may hold any series, and must hold those of its study and folder.
func (c Chooser) Choose(s *Series, others []*Series) Choice {
	choice := Choice{Result: c.TypeOf(s)}
	for _, m := range c.candidates(s, choice.Type) {
		channels, obstacle := c.Gather(m, s, others)
		if obstacle == "" {
			choice.Model, choice.Channels = m, channels
			return choice
		}
		choice.Note = cmp.Or(choice.Note, m.Name+" was not used: "+obstacle)
	}
	choice.Model, choice.Channels = c.Models.ForType(choice.Type), []*Series{s}
	return choice
}

func (c Chooser) candidates(s *Series, volumeType string) []*config.Model {
	if s.Model != nil {
		return []*config.Model{s.Model}
	}
	return c.Models.Conditional(volumeType)
}

// Sociable reports whether other series may bear on the choice for this one, or this one on theirs.
func (c Chooser) Sociable(s *Series) bool {
	volumeType := c.TypeOf(s).Type
	return slices.ContainsFunc(append(c.Models.All(), cmp.Or(s.Model, &config.Model{})), func(m *config.Model) bool {
		return len(m.Channels) > 1 && (m == s.Model || meets(m, s) && (slices.Contains(m.Serves(), volumeType) ||
			slices.ContainsFunc(m.Channels, func(channel config.Channel) bool { return channel.Takes(volumeType, s.Identity.Description) })))
	})
}

func meets(m *config.Model, s *Series) bool {
	return s.Brain != nil || !slices.Contains(m.Requires, config.SkullStripped)
}

// Gather returns the model's inputs for a series, or else what stands in the way.
func (c Chooser) Gather(m *config.Model, s *Series, others []*Series) (channels []*Series, obstacle string) {
	if !meets(m, s) {
		return nil, "it takes only skull-stripped brains"
	}
	if len(m.Channels) == 0 {
		return []*Series{s}, ""
	}
	study, strangers := []*Series{s}, false
	for _, other := range others {
		switch {
		case other == s || !meets(m, other):
		case other.Study == s.Study:
			study = append(study, other)
		case other.Folder != s.Folder || s.Folder == "" || !namedForChannel(m, s.Identity.Description) || !namedForChannel(m, other.Identity.Description):
		case c.TrustFolders || s.Brain.overlap(other.Brain) >= sameMask:
			study = append(study, other)
		default:
			strangers = true
		}
	}
	if channels, obstacle = c.fill(m, study); obstacle != "" {
		if strangers {
			obstacle += "; files beside it may be another patient's, as only names such as p7_" + m.Channels[0].Name + " say whose they are"
		}
		return nil, obstacle
	}
	if !slices.Contains(channels, s) {
		return nil, "this series is none of its channels (" + strings.Join(m.ChannelNames(), ", ") + ")"
	}
	for i, other := range channels[1:] {
		if obstacle := misalignment(m, channels[0], other); obstacle != "" {
			return nil, fmt.Sprintf("its channels %s and %s %s", m.Channels[0].Name, m.Channels[i+1].Name, obstacle)
		}
	}
	if !coincide(s.Grid, channels[0].Grid) {
		return nil, "its result lies on the voxels of the " + m.Channels[0].Name + " series, and opens there"
	}
	return channels, ""
}

// fill finds the one series of a study for each channel.
func (c Chooser) fill(m *config.Model, study []*Series) (channels []*Series, obstacle string) {
	types := map[*Series]string{}
	for _, s := range study {
		types[s] = c.TypeOf(s).Type
	}
	var missing, doubts []string
	for _, channel := range m.Channels {
		found := slices.DeleteFunc(slices.Clone(study), func(s *Series) bool { return !channel.Takes(types[s], s.Identity.Description) })
		switch {
		case len(found) == 0:
			missing = append(missing, channel.Name)
		case len(found) > 1:
			doubts = append(doubts, fmt.Sprintf("%d series could be its channel %s", len(found), channel.Name))
		case slices.Contains(channels, found[0]):
			doubts = append(doubts, "the series for its channel "+channel.Name+" fits another channel too")
		default:
			channels = append(channels, found[0])
		}
	}
	if len(missing) > 0 {
		doubts = append(doubts, "no series of the study fits its channel "+strings.Join(missing, " or "))
	}
	return channels, strings.Join(doubts, ", and ")
}

// The overlap of two brains' outlines. A mask that was made for one patient fits no other, even in a
// shared atlas space, so its outline shows whose a file is.
const (
	registered = 0.97
	sameMask   = 0.99
)

// misalignment says why a series cannot be laid over the first channel, or returns "".
func misalignment(m *config.Model, first, other *Series) string {
	placed := volume.Known{Oriented: true, Scaled: true}
	sameGrid, inPatient := coincide(first.Grid, other.Grid), first.Grid.Known == placed && other.Grid.Known == placed
	switch {
	case first.Identity.FrameUID != other.Identity.FrameUID:
		return "have different frames of reference"
	case !sameGrid && !inPatient:
		return "lie on different grids, and one has no place in the patient"
	case !sameGrid && !overlap(first.Grid, other.Grid):
		return "cover different parts of the patient"
	case !slices.Contains(m.Requires, config.CoRegistered):
	case first.Brain == nil && other.Brain == nil && !sameGrid, (first.Brain != nil || other.Brain != nil) && first.Brain.overlap(other.Brain) < registered:
		return "are not co-registered"
	}
	return ""
}

// overlap reports whether the middle of either grid lies in the other.
func overlap(a, b volume.Grid) bool {
	holdsMiddle := func(outer, inner volume.Grid) bool {
		middle := volume.Vec{float64(inner.Dims[0] - 1), float64(inner.Dims[1] - 1), float64(inner.Dims[2] - 1)}.Scale(0.5)
		for axis, at := range outer.ToVoxel(inner.ToPatient(middle)) {
			if !(at >= -0.5 && at <= float64(outer.Dims[axis])-0.5) {
				return false
			}
		}
		return true
	}
	return holdsMiddle(a, b) || holdsMiddle(b, a)
}

var extensions = []string{"nii", "gz", "hdr", "img", "h5", "hdf5", "hdf", "mnc", "mat"}

// Nameless reports whether a file's name is that of some model's channel and no more, and so names no patient.
func (c Chooser) Nameless(file string) bool {
	return slices.ContainsFunc(c.Models.All(), func(m *config.Model) bool { return namedForChannel(m, file) })
}

func namedForChannel(m *config.Model, file string) bool {
	name := slices.DeleteFunc(config.Words(file), func(word string) bool { return slices.Contains(extensions, word) })
	return slices.ContainsFunc(m.Channels, func(c config.Channel) bool {
		return slices.ContainsFunc(append([]string{c.Name}, c.Words...), func(word string) bool { return slices.Equal(config.Words(word), name) })
	})
}

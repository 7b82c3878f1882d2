package dicom

import (
	"cmp"
	"fmt"
	"slices"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// Series is the images of one patient, study and series.
type Series struct {
	Instances []*Instance

	// Assemble fills in these.
	Problems []input.Problem
	Warnings []string

	blamed map[*Instance]bool
}

// Assemble emits the series' volumes and 2D images. The result does not depend on the order of
// the instances. A file or a stack that fails is left out, and noted in Problems.
func (s *Series) Assemble(emit func(*volume.Volume) error) error {
	s.blamed = map[*Instance]bool{}
	slices.SortFunc(s.Instances, func(a, b *Instance) int {
		if order := cmp.Compare(a.number, b.number); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.file.Path, b.file.Path), cmp.Compare(a.file.Member, b.file.Member))
	})
	var groups [][]*frame
	size := 0
	for _, scan := range s.scans() {
		var frames []*frame
		for _, in := range scan {
			frames, size = append(frames, in.frames...), size+in.pixels.count*in.pixels.frameBytes()
		}
		found, err := groupByPlane(frames)
		if err != nil {
			return err
		}
		groups = append(groups, found...)
	}
	if size > input.MaxSeriesBytes {
		return input.Refuse("a series of %d GiB is past the limit of %d GiB", size>>30, input.MaxSeriesBytes>>30)
	}
	var stacks []stack
	for _, group := range groups {
		found, err := findStacks(group)
		if err != nil {
			s.blame(err, group...)
		}
		stacks = append(stacks, found...)
	}
	if len(stacks) > input.MaxVolumes {
		return input.Refuse("the series is past the limit of %d volumes", input.MaxVolumes)
	}
	for _, st := range stacks {
		for _, f := range st.frames {
			f.pixels.hold()
		}
	}
	var err error
	for i, st := range stacks {
		if st.label == "" && len(stacks) > 1 {
			st.label = fmt.Sprintf("%d of %d", i+1, len(stacks))
		}
		if err != nil {
			st.release()
		} else if v := s.load(st); v != nil {
			err = emit(v)
		}
	}
	return err
}

// blame notes a problem with the frames' files, once for each.
func (s *Series) blame(err error, frames ...*frame) {
	for _, f := range frames {
		if !s.blamed[f.Instance] {
			s.blamed[f.Instance] = true
			s.Problems = append(s.Problems, input.Blame(f.file, err))
		}
	}
}

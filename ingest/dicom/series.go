package dicom

import (
	"bytes"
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
	var frames []*frame
	size := 0
	for _, in := range s.withoutDuplicates() {
		frames, size = append(frames, in.frames...), size+in.pixels.count*in.pixels.frameBytes()
	}
	if size > input.MaxSeriesBytes {
		return input.Refuse("a series of %d GiB is past the limit of %d GiB", size>>30, input.MaxSeriesBytes>>30)
	}
	groups, err := groupByPlane(frames)
	if err != nil {
		return err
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

// withoutDuplicates counts each image once. An image is known by its UID or, since anonymisers
// blank and renew those, by its number, place, time and pixels.
func (s *Series) withoutDuplicates() (unique []*Instance) {
	type place struct {
		uid          string
		origin, down volume.Vec
	}
	type acquisition struct {
		place
		number int
		when   moment
		traits [len(traitLabels)]string
	}
	byUID, byAcquisition, uids := map[place]*Instance{}, map[acquisition]*Instance{}, map[string]bool{}
	clashes, reused := 0, 0
	for _, in := range s.Instances {
		f := in.frames[0]
		at := place{in.uid, f.origin, f.down}
		taken := acquisition{place{"", f.origin, f.down}, in.number, f.when, f.traits}
		if earlier := byUID[at]; earlier != nil && in.uid != "" {
			same, earlierErr := sameImage(earlier, in)
			if earlierErr != nil { // this copy may be the sound one
				s.blame(earlierErr, earlier.frames[0])
				unique[slices.Index(unique, earlier)], byUID[at] = in, in
			} else if !same {
				clashes++
				s.blame(input.Refuse("another file of the series has the same instance UID and position, but a different image"), f)
			}
			continue
		}
		if earlier := byAcquisition[taken]; earlier != nil && (f.placed || in.uid == "") {
			if same, _ := sameImage(earlier, in); same { // an error shows again when the file is loaded
				continue
			}
		}
		if in.uid != "" && uids[in.uid] {
			reused++
		}
		unique, byUID[at], byAcquisition[taken], uids[in.uid] = append(unique, in), in, in, true
	}
	if clashes > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("clash: %d files have the instance UID of another but a different image, and were left out", clashes))
	}
	if reused > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("clash: %d files have the instance UID of another at a different position, and were kept", reused))
	}
	return unique
}

// sameImage compares decoded pixels, as a copy may have another transfer syntax. The error is a's.
func sameImage(a, b *Instance) (bool, error) {
	p, q := a.pixels, b.pixels
	if p.count != q.count || p.shape != q.shape || p.frameBytes() != q.frameBytes() || a.frames[0].rescale != b.frames[0].rescale {
		return false, nil
	}
	p.hold()
	defer p.release()
	q.hold()
	defer q.release()
	both, giveBack := borrow(2 * p.frameBytes())
	defer giveBack()
	first, second := both[:p.frameBytes()], both[p.frameBytes():]
	for i := range p.count {
		if err := p.read(first, i, 1); err != nil {
			return false, err
		}
		if q.read(second, i, 1) != nil || !bytes.Equal(first, second) {
			return false, nil
		}
	}
	return true, nil
}

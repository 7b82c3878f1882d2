package dicom

import (
	"bytes"
	"fmt"
	"slices"

	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// clash is two different images with one instance UID.
type clash struct{ kept, other *Instance }

// scans returns the instances without duplicates. They are one scan, unless folders clash with each
// other, as when an anonymiser gave two patients the same name and UIDs.
func (s *Series) scans() [][]*Instance {
	unique, clashes := s.withoutDuplicates(s.Instances)
	scans := [][]*Instance{unique}
	if len(clashes) > 1 && !slices.ContainsFunc(clashes, func(c clash) bool { return c.kept.file.Folder() == c.other.file.Folder() }) {
		s.Warnings = append(s.Warnings, "clash: folders hold different images under the same UIDs, and were kept apart; they may be different patients'")
		scans, clashes = partition(s.Instances, func(in *Instance) string { return in.file.Folder() }), nil
		for i, folder := range scans {
			var within []clash
			scans[i], within = s.withoutDuplicates(folder)
			clashes = append(clashes, within...)
		}
	}
	for _, c := range clashes {
		s.blame(input.Refuse("another file of the series has the same instance UID, but a different image"), c.other.frames[0])
	}
	if len(clashes) > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("clash: %d files have the instance UID of another but a different image, and were left out", len(clashes)))
	}
	return scans
}

// withoutDuplicates counts each image once. An image is known by its UID or, since anonymisers
// blank and renew those, by its number, place, time and pixels.
func (s *Series) withoutDuplicates(instances []*Instance) (unique []*Instance, clashes []clash) {
	type place struct{ origin, down volume.Vec }
	type acquisition struct {
		place
		number int
		when   moment
		traits [len(traitLabels)]string
	}
	placeOf := func(in *Instance) place { return place{in.frames[0].origin, in.frames[0].down} }
	// One UID for all the slices of a stack is a placeholder, and tells as little as a blank one.
	placeholder := len(instances) > 2 && instances[0].uid != "" && len(partition(instances, placeOf)) == len(instances) &&
		!slices.ContainsFunc(instances, func(in *Instance) bool { return in.uid != instances[0].uid })
	if placeholder {
		s.Warnings = append(s.Warnings, "clash: all slices have the same instance UID, and were told apart by position")
	}
	byUID, byAcquisition := map[string]int{}, map[acquisition]*Instance{}
	for _, in := range instances {
		f := in.frames[0]
		if i, seen := byUID[in.uid]; seen && in.uid != "" && !placeholder {
			same, err := false, error(nil)
			if placeOf(unique[i]) == placeOf(in) {
				same, err = sameImage(unique[i], in)
			}
			if err != nil { // this copy may be the sound one
				s.blame(err, unique[i].frames[0])
				unique[i] = in
			} else if !same {
				clashes = append(clashes, clash{unique[i], in})
			}
			continue
		}
		taken := acquisition{placeOf(in), in.number, f.when, f.traits}
		if earlier := byAcquisition[taken]; earlier != nil && (f.placed || in.uid == "") {
			if same, _ := sameImage(earlier, in); same { // an error shows again when the file is loaded
				continue
			}
		}
		unique, byUID[in.uid], byAcquisition[taken] = append(unique, in), len(unique), in
	}
	return unique, clashes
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

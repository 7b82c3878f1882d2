package edit

import (
	"errors"
	"fmt"

	"voxroom/internal/structure"
)

// State is all of a draft but its mask, in the form in which it is stored. Its masks are in their
// binary form; an empty one is left out, and so is Found if it is the structure's own mask.
type State struct {
	Found   []byte    `json:"found,omitempty"`
	Added   []byte    `json:"added,omitempty"`
	Removed []byte    `json:"removed,omitempty"`
	Inside  []byte    `json:"inside,omitempty"`
	Around  []byte    `json:"around,omitempty"`
	Box     [2][3]int `json:"box,omitzero"`
	Stale   bool      `json:"stale,omitempty"`
}

func (s *State) parts(d *Draft) map[*[]byte]**structure.Mask {
	return map[*[]byte]**structure.Mask{&s.Found: &d.found, &s.Added: &d.added, &s.Removed: &d.removed, &s.Inside: &d.Inside, &s.Around: &d.Around}
}

// State returns what [Restore] needs besides the mask.
func (d Draft) State() (s State, err error) {
	s.Box, s.Stale = [2][3]int{d.Box.Low, d.Box.High}, d.Stale
	plain := New(d.Mask)
	defaults := s.parts(&plain)
	for data, mask := range s.parts(&d) {
		if !(*mask).Equal(*defaults[data]) {
			if *data, err = (*mask).MarshalBinary(); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

// Restore returns the draft of a stored structure. It refuses a state that does not give that very mask.
func Restore(mask *structure.Mask, s State) (Draft, error) {
	d := New(mask)
	d.Box, d.Stale = structure.Box{Low: s.Box[0], High: s.Box[1]}, s.Stale
	for data, part := range s.parts(&d) {
		if *data == nil {
			continue
		}
		*part = new(structure.Mask)
		if err := (*part).UnmarshalBinary(*data); err != nil {
			return d, err
		}
		if (*part).Dims() != mask.Dims() {
			return d, fmt.Errorf("edit: a state of %v voxels for a structure of %v", (*part).Dims(), mask.Dims())
		}
	}
	if !d.composed().Mask.Equal(mask) {
		return d, errors.New("edit: the structure was changed without its state")
	}
	return d, nil
}

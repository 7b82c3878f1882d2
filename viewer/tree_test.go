package viewer_test

import (
	"slices"
	"strings"
	"testing"

	"voxroom/internal/explore"
)

func TestHeadingsSumUpTheirPartsAndNoTwoRowsShareAName(t *testing.T) {
	for unit, want := range map[string][]string{
		"HU": {"Everything", "3 parts · 1200 HU", "2 parts · 1200 HU", "Bone or contrast 1", "Bone or contrast 2", "Bone or contrast 3", "Soft tissue density"},
		"":   {"Everything", "3 parts · mean 1200", "2 parts · mean 1200", "High intensity 1", "High intensity 2", "High intensity 3", "Low intensity"},
	} {
		v := phantom()
		v.Unit = unit
		d := reading(t, v)
		d.analyse("a")
		d.await("the structures", func() bool { return d.Reading.Structures() != nil })
		s := d.Reading.Structures()
		for id := range explore.NodeID(len(s.Atlas.Nodes)) {
			if !s.IsSplit(id) {
				s.ToggleSplit(id)
			}
		}
		var got []string
		for _, row := range d.Reading.TreeRows() {
			got = append(got, strings.Join(strings.Fields(row.Name), " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("unit %q: the rows are %q", unit, got)
		}
	}
}

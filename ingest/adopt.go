package ingest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Orphan reports whether the entry's file is too damaged to name its series.
func (e Entry) Orphan() bool { return e.Status != "" && e.Status != Skipped && e.Key == e.Study }

// Adopt gives each file that is too damaged to name its series the key of a DICOM file in its
// folder whose name differs only in digits: the one before it, or else after it. Otherwise a
// series that lost its last slice in this way would look complete.
func Adopt(entries []Entry) {
	families := map[[2]string][]*Entry{}
	if !slices.ContainsFunc(entries, Entry.Orphan) {
		return
	}
	for i := range entries {
		if e := &entries[i]; e.Orphan() || e.Format == DICOM && e.Status == "" {
			pattern := strings.Join(strings.FieldsFunc("^"+e.Name()+"$", unicode.IsDigit), "#")
			families[[2]string{e.Folder(), pattern}] = append(families[[2]string{e.Folder(), pattern}], e)
		}
	}
	for _, family := range families {
		slices.SortFunc(family, func(a, b *Entry) int {
			return cmp.Or(len(a.Name())-len(b.Name()), cmp.Compare(a.Name(), b.Name()))
		})
		sound := slices.IndexFunc(family, func(e *Entry) bool { return e.Status == "" })
		for i, e := range family {
			if e.Status == "" {
				sound = i
			} else if sound >= 0 {
				e.Format, e.Key, e.Study, e.Identity = DICOM, family[sound].Key, family[sound].Study, family[sound].Identity
			}
		}
	}
}

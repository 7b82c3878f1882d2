package labels

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"voxroom/internal/volume"
)

// terms.txt has one-word and two-word terms, parted by commas. A word that by itself is
// likelier a surname, as White is, stands only in a term of two.
//
//go:embed terms.txt
var termList string

var terms = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for term := range strings.FieldsFuncSeq(termList, func(r rune) bool { return r == ',' || r == '\n' }) {
		set[strings.TrimSpace(term)] = true
	}
	return set
})

var (
	extension = regexp.MustCompile(`(?i)\.(nii|hdr|img|h5|hdf5|hdf|mnc)(\.gz)?`)
	// A capital begins a word, as in "LeftKidney". A vertebra's letter stays with its number.
	word = regexp.MustCompile(`(?i:[ctls]\d+)|\p{Lu}?\p{Ll}[\p{Ll}\pM]*|[\pL\pM]+|\pN+|[^\s_.,()-]`)
	// A suffix is a side, or counts ribs, vertebrae or lesions. A longer number may be a date or a patient's.
	suffix = regexp.MustCompile(`^([lr]|[ctls]?[12]?\d)$`)
)

// anonymousName returns what of a file's name surely names no one: its terms of anatomy, less any
// in the patient's name, and a suffix after them.
func anonymousName(name string, patient volume.Identity) string {
	words, own := word.FindAllString(name, -1), word.FindAllString(strings.ToLower(patient.PatientName), -1)
	plainAt := func(n int) string {
		if n >= len(words) || slices.ContainsFunc(own, func(o string) bool { return plain(o) == plain(words[n]) }) {
			return ""
		}
		return plain(words[n])
	}
	var kept []string
	for n, afterTerm := 0, false; n < len(words); n++ {
		switch here, next := plainAt(n), plainAt(n+1); {
		case terms()[here+" "+next]:
			kept, afterTerm = append(kept, words[n], words[n+1]), true
			n++
		case terms()[here] || terms()[strings.TrimSuffix(here, "s")]:
			kept, afterTerm = append(kept, words[n]), true
		case afterTerm && suffix.MatchString(here) && !slices.ContainsFunc(words[n+1:], isNumber):
			kept, afterTerm = append(kept, words[n]), false
		default:
			afterTerm = false
		}
	}
	if len(kept) == len(words) && len(kept) > 0 { // as it was written
		return name
	}
	return strings.Join(kept, " ")
}

func isNumber(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

// plain returns a word in small letters, less its accents.
func plain(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
}

package export

import (
	"crypto/rand"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
)

// attributes is a DICOM data set. A value is a string, []string, []int, []byte, or attributes or
// []attributes for a sequence.
type attributes map[tag.Tag]any

// elements returns the attributes in the order of their tags, as a file must have them.
func (a attributes) elements() (elements []*dicom.Element) {
	for _, t := range slices.SortedFunc(maps.Keys(a), tag.Tag.Compare) {
		value := a[t]
		switch v := value.(type) {
		case string:
			value = []string{v}
		case attributes:
			value = [][]*dicom.Element{v.elements()}
		case []attributes:
			items := make([][]*dicom.Element, len(v))
			for n, item := range v {
				items[n] = item.elements()
			}
			value = items
		}
		element, err := dicom.NewElement(t, value)
		if err != nil {
			panic(fmt.Sprintf("export: attribute %v: %v", t, err))
		}
		elements = append(elements, element)
	}
	return elements
}

// decimals writes numbers within the 16 characters of a decimal string.
func decimals(numbers ...float64) (texts []string) {
	for _, number := range numbers {
		texts = append(texts, strconv.FormatFloat(number+0, 'g', 10, 64)) // adding 0 turns −0 into 0
	}
	return texts
}

// longString makes a user's text fit DICOM's LO: 64 bytes, and no backslash, which would part values.
func longString(text string) string {
	return strings.TrimSpace(clip(strings.Map(func(r rune) rune {
		if r == '\\' {
			return '/'
		} else if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text), 64))
}

func concept(scheme, value, meaning string) attributes {
	return attributes{tag.CodingSchemeDesignator: scheme, tag.CodeValue: value, tag.CodeMeaning: meaning}
}

// newUID returns a random UUID as a UID (PS3.5 B.2).
func newUID() string {
	var uuid [16]byte
	_, _ = rand.Read(uuid[:]) // it never fails
	uuid[6], uuid[8] = uuid[6]&0x0f|0x40, uuid[8]&0x3f|0x80
	return "2.25." + new(big.Int).SetBytes(uuid[:]).String()
}

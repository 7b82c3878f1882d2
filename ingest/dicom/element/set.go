package element

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
)

// Set is a data set or a sequence's item. Only the attributes in wanted.go are ever in one, and
// none that is empty. Where one occurs twice, the first counts. Sets share their values, so
// nothing that they return may be changed.
type Set []*dicom.Element

func (s Set) value(t tag.Tag) any {
	for _, e := range s {
		if e.Tag == t {
			return e.Value.GetValue()
		}
	}
	return nil
}

// Has reports whether the attribute is there.
func (s Set) Has(t tag.Tag) bool { return s.value(t) != nil }

// Bytes returns a table, or text in the file's character set.
func (s Set) Bytes(t tag.Tag) []byte {
	b, _ := s.value(t).([]byte)
	return b
}

// Codes returns the values of an attribute that is plain ASCII.
func (s Set) Codes(t tag.Tag) []string {
	codes, _ := s.value(t).([]string)
	if slices.ContainsFunc(codes, func(code string) bool { return code != strings.TrimSpace(code) }) {
		codes = slices.Clone(codes)
		for i, code := range codes {
			codes[i] = strings.TrimSpace(code)
		}
	}
	return codes
}

// Code returns the first of Codes, or "".
func (s Set) Code(t tag.Tag) string {
	if codes, _ := s.value(t).([]string); len(codes) > 0 {
		return strings.ToValidUTF8(strings.TrimSpace(codes[0]), "?")
	}
	return ""
}

// Numbers returns the values of a numeric attribute. One that is not a number is NaN.
func (s Set) Numbers(t tag.Tag) (numbers []float64) {
	switch values := s.value(t).(type) {
	case []float64:
		return values
	case []int:
		for _, n := range values {
			numbers = append(numbers, float64(n))
		}
	case []string:
		numbers = make([]float64, 0, len(values))
		for _, text := range s.Codes(t) {
			if text == "" && len(values) == 1 {
				return nil
			}
			// Programs in some locales write a decimal comma.
			n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
			if err != nil || math.IsInf(n, 0) {
				n = math.NaN()
			}
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Number returns the first of Numbers, or absent if there is none.
func (s Set) Number(t tag.Tag, absent float64) float64 {
	if numbers := s.Numbers(t); len(numbers) > 0 {
		return numbers[0]
	}
	return absent
}

// Int returns an attribute as an integer, or absent if it is missing or no 32-bit number.
func (s Set) Int(t tag.Tag, absent int) int {
	if n := s.Number(t, math.NaN()); math.Abs(n) <= math.MaxUint32 {
		return int(n)
	}
	return absent
}

// Items returns a sequence's items.
func (s Set) Items(t tag.Tag) []Set {
	items, _ := s.value(t).([]*dicom.SequenceItemValue)
	sets := make([]Set, len(items))
	for i, item := range items {
		sets[i], _ = item.GetValue().([]*dicom.Element)
	}
	return sets
}

// Item returns a sequence's first item, or an empty set.
func (s Set) Item(t tag.Tag) Set {
	if items := s.Items(t); len(items) > 0 {
		return items[0]
	}
	return nil
}

// Flatten returns the attributes in the first item of each sequence, at any depth.
func (s Set) Flatten() (flat Set) {
	for _, e := range s {
		if e.Value.ValueType() == dicom.Sequences {
			flat = append(flat, Set{e}.Item(e.Tag).Flatten()...)
		} else {
			flat = append(flat, e)
		}
	}
	return flat
}

// Text returns a text attribute as UTF-8, by the character set that the set declares.
func (s Set) Text(t tag.Tag) string {
	return strings.Trim(decodeText(s.Bytes(t), s.Codes(characterSet)), " \x00")
}

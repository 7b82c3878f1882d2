package lettering

import (
	"image"
	"strings"
	"testing"
)

func newSetter(t *testing.T) *Setter {
	t.Helper()
	s, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func ink(picture *image.RGBA, from, to int) (sum int) {
	for y := range picture.Rect.Dy() {
		for x := from; x < to; x++ {
			sum += int(picture.RGBAAt(x, y).A)
		}
	}
	return sum
}

func TestOnlyOtherScriptsNeedSetting(t *testing.T) {
	s := newSetter(t)
	for text, want := range map[string]bool{"Müller · Διονυσιος · Люксембург − 3 µm³…": true, "山田": false, "שרון": false} {
		if s.Plain(text) != want {
			t.Errorf("Plain(%q) is not %v", text, want)
		}
	}
}

func TestHebrewRunsFromTheRightAndArabicJoins(t *testing.T) {
	s := newSetter(t)
	if !has(s.ResolveFace('ש'), 'ש') || !has(s.ResolveFace('ب'), 'ب') {
		t.Skip("the system has no font for Hebrew and Arabic")
	}
	set := func(text string) *image.RGBA { return s.Set(Block{Text: text, Height: 40, Width: 1000}) }
	// Shin is a large letter and yod a small one.
	picture := set("ששייייי")
	if width := picture.Rect.Dx(); ink(picture, 0, width/2) >= ink(picture, width/2, width) {
		t.Error("the first letters are not on the right")
	}
	if joined, apart := set("بببب").Rect.Dx(), 4*set("ب").Rect.Dx(); joined > apart*3/4 {
		t.Errorf("four joined letters are %d pixels wide, and %d apart", joined, apart)
	}
}

func TestLongTextsWrapOrEnd(t *testing.T) {
	s, block := newSetter(t), Block{Text: strings.Repeat("שרון ", 30), Height: 20, Width: 200}
	wrapped := s.Set(block).Rect
	block.Lines = 1
	if ended := s.Set(block).Rect; max(wrapped.Dx(), ended.Dx()) > 200 || wrapped.Dy() < 60 || ended.Dy() >= 40 {
		t.Errorf("wrapped it takes %v, and on one line %v", wrapped, ended)
	}
}

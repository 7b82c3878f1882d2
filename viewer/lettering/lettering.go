// Package lettering draws text in scripts that ImGui cannot: those that the embedded font lacks,
// that join their letters, or that run from right to left.
package lettering

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// Font is the embedded font, which has Latin, Greek and Cyrillic.
var Font = goregular.TTF

// Setter sets text in the embedded font and, for other characters, in the system's.
type Setter struct {
	faces  []*font.Face // the embedded one first
	sought map[rune]bool
	shaper shaping.HarfbuzzShaper
}

// New returns a setter.
func New() (*Setter, error) {
	face, err := font.ParseTTF(bytes.NewReader(Font))
	return &Setter{faces: []*font.Face{face}, sought: map[rune]bool{}}, err
}

// Plain reports whether the embedded font has every character, so that a text needs no setting.
func (s *Setter) Plain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' && !has(s.faces[0], r) })
}

func has(face *font.Face, r rune) bool {
	_, ok := face.NominalGlyph(r)
	return ok
}

// ResolveFace returns a face with the character, or else the embedded one, which draws a box.
func (s *Setter) ResolveFace(r rune) *font.Face {
	if n := slices.IndexFunc(s.faces, func(face *font.Face) bool { return has(face, r) }); n >= 0 {
		return s.faces[n]
	}
	if !s.sought[r] {
		s.sought[r] = true
		if face, err := systemFace(r); err == nil && has(face, r) {
			s.faces = append(s.faces, face)
			return face
		}
	}
	return s.faces[0]
}

// systemFace loads the font that fontconfig likes best for a character.
func systemFace(r rune) (*font.Face, error) {
	match, err := exec.Command("fc-match", "--format=%{index} %{file}", fmt.Sprintf("sans:outline=true:charset=%x", r)).Output()
	if err != nil {
		return nil, err
	}
	number, path, _ := strings.Cut(string(match), " ")
	index, err := strconv.Atoi(number)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	collection, err := opentype.NewLoaders(file)
	if err != nil {
		return nil, err
	}
	parsed, err := font.NewFont(collection[min(index&0xffff, len(collection)-1)]) // higher bits name a variation
	if err != nil {
		return nil, err
	}
	return font.NewFace(parsed), nil
}

// Block is a text to set.
type Block struct {
	Text   string
	Height int // of a line, in pixels
	Width  int // at which lines break
	Lines  int // after which an ellipsis ends the text; 0 for no limit
}

// Set draws a block in white on a clear ground, with colours not multiplied by opacity.
func (s *Setter) Set(b Block) *image.RGBA {
	metrics, _ := s.faces[0].FontHExtents()
	perUnit := float32(b.Height) / (metrics.Ascender - metrics.Descender)
	lines := s.lines(b, fixed.Int26_6(64*perUnit*float32(s.faces[0].Upem())))

	width := 1
	for _, line := range lines {
		var advance fixed.Int26_6
		for _, run := range line {
			advance += run.Advance
		}
		width = max(width, advance.Ceil())
	}
	// Other scripts reach lower than Latin.
	ink := vector.NewRasterizer(width, b.Height*len(lines)+b.Height/4)
	for n, line := range lines {
		slices.SortFunc(line, func(a, b shaping.Output) int { return cmp.Compare(a.VisualIndex, b.VisualIndex) })
		x, baseline := float32(0), float32(n*b.Height+int(metrics.Ascender*perUnit+0.5))
		for _, run := range line {
			for _, glyph := range run.Glyphs {
				outline, _ := run.Face.GlyphDataOutline(glyph.GlyphID)
				trace(ink, outline, x+pixels(glyph.XOffset), baseline-pixels(glyph.YOffset), pixels(run.Size)/float32(run.Face.Upem()))
				x += pixels(glyph.Advance)
			}
		}
	}
	picture := image.NewRGBA(ink.Bounds())
	ink.Draw(picture, picture.Rect, image.White, image.Point{})
	for at := 0; at < len(picture.Pix); at += 4 {
		copy(picture.Pix[at:], "\xff\xff\xff")
	}
	return picture
}

func (s *Setter) lines(b Block, em fixed.Int26_6) []shaping.Line {
	input := func(text string) shaping.Input {
		runes := []rune(text)
		return shaping.Input{Text: runes, RunEnd: len(runes), Direction: di.DirectionLTR, Face: s.faces[0], Size: em}
	}
	whole := input(b.Text)
	var runs []shaping.Output
	for _, part := range new(shaping.Segmenter).Split(whole, s) {
		runs = append(runs, s.shaper.Shape(part))
	}
	config := shaping.WrapConfig{TruncateAfterLines: b.Lines}.WithTruncator(&s.shaper, input("…"))
	lines, _ := new(shaping.LineWrapper).WrapParagraph(config, b.Width, whole.Text, shaping.NewSliceIterator(runs))
	return lines
}

func pixels(v fixed.Int26_6) float32 { return float32(v) / 64 }

func trace(ink *vector.Rasterizer, outline font.GlyphOutline, x, y, scale float32) {
	for _, segment := range outline.Segments {
		var p [6]float32
		for n, point := range segment.Args {
			p[2*n], p[2*n+1] = x+point.X*scale, y-point.Y*scale
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			ink.ClosePath()
			ink.MoveTo(p[0], p[1])
		case opentype.SegmentOpLineTo:
			ink.LineTo(p[0], p[1])
		case opentype.SegmentOpQuadTo:
			ink.QuadTo(p[0], p[1], p[2], p[3])
		case opentype.SegmentOpCubeTo:
			ink.CubeTo(p[0], p[1], p[2], p[3], p[4], p[5])
		}
	}
	ink.ClosePath()
}

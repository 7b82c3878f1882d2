package ingest_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"math"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest"
	"voxroom/ingest/synth"
)

func jpegOf(t *testing.T, side int, c color.RGBA) []byte {
	plain := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.Draw(plain, plain.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	var stream bytes.Buffer
	must(t, jpeg.Encode(&stream, plain, &jpeg.Options{Quality: 100}))
	return stream.Bytes()
}

// ingestJPEG reads two colour frames whose header calls them RGB, as some writers' wrongly do.
func ingestJPEG(t *testing.T, fragments ...[]byte) outcome {
	return ingestFiles(t, map[string][]byte{"a": picture(synth.Elements{
		tag.Rows: 32, tag.Columns: 32, tag.NumberOfFrames: 2, tag.Modality: "US", tag.SamplesPerPixel: 3, tag.PhotometricInterpretation: "RGB",
		tag.BitsAllocated: 8, tag.BitsStored: 8, tag.HighBit: 7, tag.PixelData: synth.Fragments(fragments),
	}).File("1.2.840.10008.1.2.4.50")})
}

func TestJPEGFramesInAnyFragments(t *testing.T) {
	red, blue := jpegOf(t, 32, color.RGBA{200, 30, 40, 255}), jpegOf(t, 32, color.RGBA{10, 60, 220, 255})
	table := binary.LittleEndian.AppendUint32(make([]byte, 4), uint32(len(red)+16))
	for name, fragments := range map[string][][]byte{
		"one each":          {nil, red, blue},
		"offset table":      {table, red[:100], red[100:], blue},
		"no offset table":   {nil, red[:100], red[100:], blue[:50], blue[50:]},
		"no closing marker": {nil, red[:len(red)-2], blue},
	} {
		v := ingestJPEG(t, fragments...).only(t)
		if r, b := v.Value(5, 5, 0, 0), v.Value(5, 5, 1, 2); math.Abs(r-200) > 2 || math.Abs(b-220) > 2 || !v.Lossy {
			t.Errorf("%s: red %g, blue %g, lossy %v", name, r, b, v.Lossy)
		}
	}
	ingestJPEG(t, nil, red, blue[:len(blue)-20]).wantProblem(t, 1, ingest.Damaged, "JPEG")
	ingestJPEG(t, nil, red, jpegOf(t, 64, color.RGBA{})).wantProblem(t, 1, ingest.Damaged, "64 x 64")
	ingestJPEG(t, nil, red).wantProblem(t, 0, ingest.Damaged, "1 of 2 frames")
}

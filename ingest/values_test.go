package ingest_test

import (
	"slices"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

// picture returns an image of 2 × 2 pixels.
func picture(changes synth.Elements) synth.Elements {
	return with(with(slicesOf(scan(1))[0], synth.Elements{tag.Rows: 2, tag.Columns: 2, tag.PixelData: words(1, 2, 3, 4)}), changes)
}

func words(values ...uint16) synth.Typed { return synth.Typed{VR: "OW", Value: volume.AsBytes(values)} }

func valuesOf(v *volume.Volume, k int) []float64 {
	values := make([]float64, v.Dims[0]*v.Dims[1]*v.Channels)
	volume.Decode(values, v.Slice(k), v.Type, v.SliceRescale(k))
	return values
}

func TestValues(t *testing.T) {
	colour := synth.Elements{tag.SamplesPerPixel: 3, tag.BitsAllocated: 8, tag.BitsStored: 8, tag.HighBit: 7}
	for name, c := range map[string]struct {
		changes synth.Elements
		want    []float64
		stored  volume.SampleType
	}{
		"overlay bits": {synth.Elements{tag.BitsStored: 12, tag.HighBit: 11, tag.PixelData: words(0xF001, 0x0FFF, 0x8000, 5)}, []float64{1, 4095, 0, 5}, volume.Uint16},
		"signed 12 bits": {
			synth.Elements{tag.BitsStored: 12, tag.HighBit: 11, tag.PixelRepresentation: 1, tag.PixelData: words(0x0FFF, 0xF7FF, 0x0800, 1)},
			[]float64{-1, 2047, -2048, 1}, volume.Int16,
		},
		"high bit 15":   {synth.Elements{tag.BitsStored: 12, tag.PixelData: words(0x0010, 0xFFF0, 0x002F, 0)}, []float64{1, 4095, 2, 0}, volume.Uint16},
		"decimal comma": {synth.Elements{tag.RescaleSlope: "0,5", tag.RescaleIntercept: " -1e1"}, []float64{-9.5, -9, -8.5, -8}, volume.Uint8},
		"float pixels": {
			synth.Elements{tag.BitsAllocated: 32, tag.PixelData: nil, tag.FloatPixelData: volume.AsBytes([]float32{0.5, -1, 0, 1e6})},
			[]float64{0.5, -1, 0, 1e6}, volume.Float32,
		},
		"modality LUT": {
			synth.Elements{tag.RescaleSlope: 9, tag.ModalityLUTSequence: []synth.Elements{{tag.LUTDescriptor: []int{2, 2, 16}, tag.LUTData: words(700, 40000)}}},
			[]float64{700, 700, 40000, 40000}, volume.Uint16,
		},
		"palette": {synth.Elements{
			tag.PhotometricInterpretation: "PALETTE COLOR", tag.RedPaletteColorLookupTableDescriptor: []int{2, 3, 16}, tag.RedPaletteColorLookupTableData: words(0xFF00, 0),
			tag.GreenPaletteColorLookupTableData: words(0, 0x8080), tag.BluePaletteColorLookupTableData: words(0x0100, 0x0200),
		}, []float64{255, 0, 1, 255, 0, 1, 255, 0, 1, 0, 128, 2}, volume.Uint8},
		"shared chroma": {
			with(colour, synth.Elements{tag.PhotometricInterpretation: "YBR_FULL_422", tag.PixelData: []byte{10, 20, 128, 128, 76, 76, 85, 255}}),
			[]float64{10, 10, 10, 20, 20, 20, 254, 0, 0, 254, 0, 0}, volume.Uint8,
		},
		"private element as UN, with a nested image": {synth.Elements{
			{Group: 0x21, Element: 0x1001}: synth.Typed{VR: "UN", Value: []byte("\x28\x00\x10\x00\x02\x00\x00\x00\x09\x00")},
			tag.IconImageSequence:          []synth.Elements{{tag.Rows: 1, tag.PixelData: synth.Fragments{nil, {1, 2}}}},
			tag.ExtendedOffsetTable:        make([]byte, 8),
		}, []float64{1, 2, 3, 4}, volume.Uint8},
	} {
		v := ingestSets(t, picture(c.changes)).only(t)
		if got := valuesOf(v, 0); !slices.Equal(got, c.want) || v.Type != c.stored {
			t.Errorf("%s: got %v as %s, want %v as %s", name, got, v.Type, c.want, c.stored)
		}
	}
}

func TestSlicesOfDifferentSign(t *testing.T) {
	v := ingestSets(t, picture(synth.Elements{tag.PixelData: words(65535, 0, 0, 0)}), picture(synth.Elements{
		tag.PixelData: words(65535, 0, 0, 0), tag.PixelRepresentation: 1, tag.ImagePositionPatient: scan(2).Geometry.Origins[1], tag.SOPInstanceUID: "2.25.9",
	})).only(t)
	if first, second := valuesOf(v, 0)[0], valuesOf(v, 1)[0]; first != 65535 || second != -1 {
		t.Errorf("got %g and %g", first, second)
	}
}

func TestDisplayFactsTravelWithTheVolume(t *testing.T) {
	v := ingestSets(t, picture(synth.Elements{
		tag.PhotometricInterpretation: "MONOCHROME1", tag.LossyImageCompression: "01", tag.PixelRepresentation: 1, tag.RescaleIntercept: -1024,
		tag.PixelPaddingValue: 63536, tag.WindowCenter: `40\-600`, tag.WindowWidth: `400\1500`, tag.WindowCenterWidthExplanation: `Weichteil\Lunge groß`,
	})).only(t)
	windows := []volume.Window{{Name: "Weichteil", Center: 40, Width: 400}, {Name: "Lunge groß", Center: -600, Width: 1500}}
	if !v.Inverted || !v.Lossy || *v.Padding != -3024 || !slices.Equal(v.Windows, windows) || v.Unit != "HU" {
		t.Errorf("got %+v, padding %g", v.Header, *v.Padding)
	}
}

func TestKindsThatAreNotRead(t *testing.T) {
	ingestSets(t, picture(synth.Elements{tag.SOPClassUID: "1.2.840.10008.5.1.4.1.1.66.4"})).wantProblem(t, 0, ingest.Skipped, "segmentation")
	ingestSets(t, picture(synth.Elements{tag.BitsAllocated: 1})).wantProblem(t, 0, ingest.Refused, "1 bits")
	ingestSets(t, picture(synth.Elements{tag.PhotometricInterpretation: "RGB", tag.SamplesPerPixel: 3})).wantProblem(t, 0, ingest.Refused, "more than 8 bits")
	wide := picture(synth.Elements{tag.BitsAllocated: 32, tag.BitsStored: 32, tag.HighBit: 31, tag.PixelData: words(1, 2, 3, 4, 5, 6, 7, 8)})
	ingestFiles(t, map[string][]byte{"a": wide.File(uid.ExplicitVRBigEndian)}).wantProblem(t, 0, ingest.Refused, "disagree")
	ingestSets(t, picture(synth.Elements{tag.RescaleSlope: "n/a"})).wantProblem(t, 0, ingest.Damaged, "slope")
	ingestFiles(t, map[string][]byte{"a": picture(synth.Elements{tag.PixelData: synth.Fragments{nil, {1, 2}}}).File("1.2.840.10008.1.2.4.102")}).
		wantProblem(t, 0, ingest.Refused, "transfer syntax")
}

func TestCharacterSets(t *testing.T) {
	for _, c := range []struct{ set, raw, want string }{
		{"ISO_IR 100", "M\xfcller", "Müller"},
		{"", "M\xfcller", "Müller"},
		{"", "Müller", "Müller"},
		{"ISO_IR 101", "Wa\xb3\xeasa", "Wałęsa"},
		{"ISO_IR 148", "\xdeahin", "Şahin"},
		{"ISO_IR 166", "\xca\xc1\xaa\xd2\xc2", "สมชาย"},
		{"ISO_IR 203", "\xa6imek", "Šimek"},
		{"GBK", "\x81\x5c^\xcd\xf5", "乗^王"},
		{`\ISO 2022 IR 58`, "Wang=\x1b$)A\xcd\xf5", "Wang=王"},
		{`\ISO 2022 IR 87\ISO 2022 IR 159`, "\x1b$(D0!\x1b$B;3\x1b(B^A", "丂山^A"},
		{`ISO 2022 IR 100\ISO 2022 IR 144`, "\xe9\x1b-L\xb8\xd2^\xe9", "éИв^é"},
	} {
		o := ingestSets(t, picture(synth.Elements{tag.SpecificCharacterSet: c.set, tag.PatientName: c.raw}))
		if got := o.entries[0].Identity.PatientName; got != c.want {
			t.Errorf("%s: got %q, want %q", c.set, got, c.want)
		}
	}
}

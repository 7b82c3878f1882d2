package ingest_test

import (
	"strings"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

// siemensHeader returns a CSA header of the second version, with the fields given as "name value…".
func siemensHeader(fields ...string) []byte {
	header := []byte("SV10\x04\x03\x02\x01\x02\x00\x00\x00M\x00\x00\x00")
	for _, field := range fields {
		words, head := strings.Fields(field), make([]byte, 84)
		copy(head, words[0])
		head[76] = byte(len(words) - 1)
		header = append(header, head...)
		for _, word := range words[1:] {
			item := make([]byte, 24)
			item[0], item[4] = 8, 8
			copy(item[16:], word)
			header = append(header, item...)
		}
	}
	return header
}

// mosaic holds three slices of one pixel, stacked against the normal. Its creator has the second block.
func mosaic() synth.Elements {
	return picture(synth.Elements{
		tag.ImageType: `ORIGINAL\PRIMARY\M\MOSAIC`, tag.SpacingBetweenSlices: 3, tag.ImagePositionPatient: `0\0\0`,
		{Group: 0x29, Element: 0x11}:   synth.Typed{VR: "LO", Value: "SIEMENS CSA HEADER"},
		{Group: 0x29, Element: 0x1110}: synth.Typed{VR: "OB", Value: siemensHeader("NumberOfImagesInMosaic 3", "SliceNormalVector 0 0 -1")},
	})
}

func TestMosaic(t *testing.T) {
	v := ingestSets(t, mosaic()).only(t)
	if v.Dims != [3]int{1, 1, 3} || v.Value(0, 0, 0, 0) != 3 || v.Geometry.Origins[0] != (volume.Vec{0.25, 0.375, -6}) {
		t.Errorf("got %v, %+v", v.Data, v.Geometry)
	}
}

func TestMosaicsThatMovedStayApart(t *testing.T) {
	moved := with(mosaic(), synth.Elements{tag.ImagePositionPatient: `0\0\0.4`, tag.SOPInstanceUID: "2.25.9", tag.InstanceNumber: 2})
	o := ingestSets(t, mosaic(), moved)
	if len(o.volumes) != 2 || o.volumes[1].Label != "t=2" || o.volumes[1].Geometry.Origins[2][2] != 0.4 {
		t.Errorf("%d volumes, %q", len(o.volumes), reasons(o.problems))
	}
}

package ingest_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/input"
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

// FuzzFile checks that no file panics a parser, and that whatever comes out is whole and can be exported.
func FuzzFile(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(file)
	}
	frames := with(picture(nil), synth.Elements{tag.NumberOfFrames: 2, tag.Rows: 1})
	for _, set := range []synth.Elements{
		mosaic(),
		with(frames, synth.Elements{tag.GridFrameOffsetVector: `0\2`, tag.DoseGridScaling: 0.5}),
		with(frames, synth.Elements{tag.ImageType: `A\B\RECON TOMO`, tag.SpacingBetweenSlices: -2, tag.SliceVector: []int{1, 2}}),
		picture(synth.Elements{tag.SpecificCharacterSet: `\ISO 2022 IR 87`, tag.PatientName: "\x1b$B;3\x1b(B", tag.BitsStored: 12}),
		picture(synth.Elements{tag.ModalityLUTSequence: []synth.Elements{{tag.LUTDescriptor: []int{2, 2, 16}, tag.LUTData: words(7, 9)}}}),
	} {
		f.Add(set.File(uid.ExplicitVRLittleEndian))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		errLarge := errors.New("within the limits, but slow")
		defer func() {
			if cause := recover(); cause != nil && cause != error(errLarge) {
				panic(cause)
			}
		}()
		session := ingest.NewSession(ingest.Options{}, dir, func(size int) []byte {
			if size > 1<<20 {
				panic(errLarge)
			}
			return make([]byte, size)
		})
		defer session.Close()
		path := filepath.Join(dir, "file")
		must(t, os.WriteFile(path, content, 0o600))
		for queue := []input.File{{Path: input.Path(path)}}; len(queue) > 0; queue = queue[1:] {
			entries, members := session.Index(queue[0])
			if queue = append(queue, members...); len(members) > 0 {
				continue
			}
			volumes := 0
			report, err := session.Assemble(entries[:1], func(v *volume.Volume) error {
				volumes++
				_, err := json.Marshal(v.Header) // which NaN and infinity would fail
				return errors.Join(err, v.Validate(), v.Even().WriteSamples(io.Discard))
			})
			if err != nil || volumes == 0 && len(report.Problems) == 0 {
				t.Fatalf("%d volumes and no reason: %v", volumes, err)
			}
		}
	})
}

package ingest_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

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
		const large = "within the limits, but slow"
		defer func() {
			if cause := recover(); cause != nil && cause != large {
				panic(cause)
			}
		}()
		opener := &input.Opener{Scratch: dir, Allocate: func(size int) []byte {
			if size > 1<<20 {
				panic(large)
			}
			return make([]byte, size)
		}}
		defer opener.Close()
		session := ingest.NewSession(ingest.Options{}, opener)
		path := filepath.Join(dir, "file")
		must(t, os.WriteFile(path, content, 0o600))
		defer os.Remove(path) // ext4 flushes a file that is written over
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

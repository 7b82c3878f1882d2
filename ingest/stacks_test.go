package ingest_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest"
	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

func with(set synth.Elements, changes synth.Elements) synth.Elements {
	set = maps.Clone(set)
	maps.Copy(set, changes)
	maps.DeleteFunc(set, func(_ tag.Tag, value any) bool { return value == nil })
	return set
}

func allWith(sets []synth.Elements, changes synth.Elements) (changed []synth.Elements) {
	for _, set := range sets {
		changed = append(changed, with(set, changes))
	}
	return changed
}

func TestPatientsWhoShareUIDsStayApart(t *testing.T) {
	first := slicesOf(scan(3))
	for _, differs := range []tag.Tag{tag.PatientID, tag.PatientName, tag.PatientBirthDate, tag.IssuerOfPatientID} {
		o := ingestSets(t, slices.Concat(first, allWith(first, synth.Elements{differs: "19990101"}))...)
		if len(o.volumes) != 2 || o.entries[0].Study == o.entries[3].Study {
			t.Errorf("%v: %d volumes, studies %s and %s", differs, len(o.volumes), o.entries[0].Study, o.entries[3].Study)
		}
	}
}

func TestBlankedScansInTwoFoldersStayApart(t *testing.T) {
	files := map[string][]byte{}
	for k, set := range allWith(slicesOf(scan(6)), synth.Elements{tag.PatientID: "", tag.PatientName: "", tag.StudyInstanceUID: "", tag.SeriesInstanceUID: "", tag.SOPInstanceUID: ""}) {
		files[fmt.Sprintf("%d/%d", k/3, k)] = set.File(uid.ExplicitVRLittleEndian)
	}
	if o := ingestFiles(t, files); len(o.volumes) != 2 || o.entries[0].Study == o.entries[3].Study {
		t.Errorf("%d volumes", len(o.volumes))
	}
}

func TestTwoScansShuffledTogetherAreRefused(t *testing.T) {
	v := scan(10)
	for k := 1; k < 10; k += 2 {
		v.Geometry.Origins[k][0] += 7
	}
	ingestSets(t, slicesOf(v)...).wantProblem(t, 0, ingest.Refused, "one line")
}

func TestAFileReplacedAfterIndexingIsLeftOut(t *testing.T) {
	dir := t.TempDir()
	paths, err := synth.WriteDICOM(dir, scan(4), volume.Identity{})
	must(t, err)
	entries := ingestFolder(t, dir, ingest.Options{}).entries
	must(t, os.WriteFile(paths[3], synth.Slices(scan(4), volume.Identity{PatientID: "other"})[3].File(uid.ExplicitVRLittleEndian), 0o600))
	var o outcome
	o.assemble(t, entries, ingest.Options{})
	o.wantProblem(t, 1, ingest.Damaged, "replaced")
	if o.wantWarning(t, "incomplete"); o.volumes[0].Dims[2] != 3 {
		t.Errorf("%d slices", o.volumes[0].Dims[2])
	}
}

func TestDuplicatesCountOnce(t *testing.T) {
	want := scan(4)
	sets := slicesOf(want)
	for name, copied := range map[string]synth.Elements{"same UID": sets[1], "new UID": with(sets[1], synth.Elements{tag.SOPInstanceUID: "2.25.9"})} {
		o := ingestSets(t, append(sets, copied)...)
		if wantSameInPatient(t, o.only(t), want); strings.TrimSpace(o.warnings) != "" {
			t.Errorf("%s: %s", name, o.warnings)
		}
	}
}

func TestClashesAreReported(t *testing.T) {
	want := scan(4)
	sets := slicesOf(want)
	o := ingestSets(t, append(sets, with(sets[1], synth.Elements{tag.PixelData: sets[2][tag.PixelData]}))...)
	o.wantProblem(t, 1, ingest.Refused, "same instance UID")
	o.wantWarning(t, "clash")
	wantSameInPatient(t, o.volumes[0], want)

	o = ingestSets(t, allWith(sets, synth.Elements{tag.SOPInstanceUID: "2.25.9"})...)
	o.wantWarning(t, "clash")
	wantSameInPatient(t, o.only(t), want)
}

func TestFoldersThatClashStayApart(t *testing.T) {
	first, second := scan(3), scan(5)
	second.SetRescale(volume.Rescale{Slope: 2})
	files := map[string][]byte{}
	for folder, v := range []*volume.Volume{first, second} {
		for k, set := range slicesOf(v) {
			files[fmt.Sprintf("%d/%d", folder, k)] = set.File(uid.ExplicitVRLittleEndian)
		}
	}
	o := ingestFiles(t, files)
	o.wantWarning(t, "different patients")
	wantSameInPatient(t, o.volumes[0], first)
	wantSameInPatient(t, o.volumes[1], second)
}

// timeSeries returns sets[t][k], in which the intercept tells the time points apart.
func timeSeries(times, positions int, mark func(t, k int) synth.Elements) (volumes []*volume.Volume, sets [][]synth.Elements) {
	for t := range times {
		v := scan(positions)
		v.SetRescale(volume.Rescale{Slope: 1, Intercept: float64(1000 * t)})
		volumes, sets = append(volumes, v), append(sets, slicesOf(v))
		for k, set := range sets[t] {
			set[tag.SOPInstanceUID], set[tag.InstanceNumber] = fmt.Sprintf("2.25.%d.%d", t, k), 1
			maps.Copy(set, mark(t, k))
		}
	}
	return volumes, sets
}

func TestTimePointsNeverMixWhenASliceIsLost(t *testing.T) {
	for name, mark := range map[string]func(t, k int) synth.Elements{
		"temporal position": func(t, _ int) synth.Elements { return synth.Elements{tag.TemporalPositionIdentifier: t + 1} },
		"acquisition":       func(t, _ int) synth.Elements { return synth.Elements{tag.AcquisitionNumber: t + 1} },
		"trigger":           func(t, _ int) synth.Elements { return synth.Elements{tag.TriggerTime: 40 * t} },
		"b-value": func(t, _ int) synth.Elements {
			return synth.Elements{tag.DiffusionBValue: 500 * t, tag.InstanceNumber: t}
		},
		"numbered by time":  func(t, k int) synth.Elements { return synth.Elements{tag.InstanceNumber: 1 + 5*t + k} },
		"numbered by slice": func(t, k int) synth.Elements { return synth.Elements{tag.InstanceNumber: 1 + 3*k + t} },
	} {
		t.Run(name, func(t *testing.T) {
			want, sets := timeSeries(3, 5, mark)
			sets[0] = slices.Delete(sets[0], 2, 3)
			o := ingestSets(t, slices.Concat(sets...)...)
			if len(o.volumes) != 3 || !slices.Equal(o.volumes[0].Geometry.Holes, []int{1}) || o.volumes[0].Rescale != nil {
				t.Fatalf("%d volumes, %q", len(o.volumes), reasons(o.problems))
			}
			o.wantWarning(t, "missing")
			wantSameInPatient(t, o.volumes[1], want[1])
			wantSameInPatient(t, o.volumes[2], want[2])
		})
	}
}

func TestRepeatsThatNothingExplainsAreRefused(t *testing.T) {
	_, sets := timeSeries(2, 5, func(t, k int) synth.Elements { return synth.Elements{tag.InstanceNumber: 7*k*k + 3*t} })
	ingestSets(t, append(sets[0], sets[1][2])...).wantProblem(t, 0, ingest.Refused, "repeat")
}

func TestGradientsInAnotherOrderAtEachPosition(t *testing.T) {
	want, sets := timeSeries(3, 4, func(t, k int) synth.Elements {
		return synth.Elements{tag.InstanceNumber: 3*k + (t+k)%3, tag.DiffusionBValue: 1000, tag.DiffusionGradientOrientation: []float64{float64(t), 0, 1}}
	})
	o := ingestSets(t, slices.Concat(sets...)...)
	for i, v := range want {
		wantSameInPatient(t, o.volumes[i], v)
	}
}

func TestEchoesAreLabelled(t *testing.T) {
	_, sets := timeSeries(2, 3, func(t, _ int) synth.Elements { return synth.Elements{tag.EchoNumbers: t + 1, tag.InstanceNumber: t} })
	if o := ingestSets(t, slices.Concat(sets...)...); o.volumes[0].Label != "echo 1" || o.volumes[1].Label != "echo 2" {
		t.Errorf("labels %q and %q", o.volumes[0].Label, o.volumes[1].Label)
	}
}

func TestHolesAndUnevenGaps(t *testing.T) {
	for _, c := range []struct {
		depths, thickness []float64
		holes             []int
		warning           string
	}{
		{[]float64{0, 1, 2, 4, 5}, nil, []int{2}, "missing"},
		{[]float64{0, 1, 3}, nil, []int{1}, "missing"},
		{[]float64{0, 1, 2, 3, 4, 6, 8, 10}, nil, []int{4, 5, 6}, "missing"},
		{[]float64{0, 2, 4, 6, 8, 13, 18, 23}, nil, nil, "uneven"},
		{[]float64{0, 2, 4, 6, 8, 14, 20}, []float64{2, 2, 2, 2, 2, 6, 6}, nil, "uneven"},
	} {
		v := scan(len(c.depths))
		for k, depth := range c.depths {
			v.Geometry.Origins[k][2] = depth
		}
		sets := slicesOf(v)
		for k, thickness := range c.thickness {
			sets[k][tag.SliceThickness] = thickness
		}
		o := ingestSets(t, sets...)
		if o.wantWarning(t, c.warning); !slices.Equal(o.only(t).Geometry.Holes, c.holes) {
			t.Errorf("%v: holes %v, want %v", c.depths, o.only(t).Geometry.Holes, c.holes)
		}
		wantSameInPatient(t, o.only(t), v)
	}
}

func TestWhatCannotBePlacedIsNotGuessed(t *testing.T) {
	sets := slicesOf(scan(3))
	for reason, change := range map[string]synth.Elements{
		"right angles":           {tag.ImageOrientationPatient: `1\0\0\0.7\0.7\0`},
		"not made of numbers":    {tag.ImagePositionPatient: `1\x\3`},
		"kilometre":              {tag.ImagePositionPatient: `1\1e30\3`},
		"Siemens private header": {tag.ImageType: `ORIGINAL\PRIMARY\M\MOSAIC`},
		"grid of slices":         {tag.ImageType: `ORIGINAL\PRIMARY\M\VFRAME`},
		"quadruped":              {tag.AnatomicalOrientationType: "QUADRUPED"},
	} {
		ingestSets(t, allWith(sets, change)...).wantProblem(t, 0, ingest.Refused, reason)
	}
	o := ingestSets(t, allWith(sets, synth.Elements{tag.ImagePositionPatient: nil})...)
	if o.wantWarning(t, "unknown"); len(o.volumes) != 3 || !o.volumes[0].Flat || o.volumes[0].Geometry.Oriented {
		t.Errorf("slices without positions gave %d volumes", len(o.volumes))
	}
	// Nothing says to which side of the first frame the others lie.
	legacy := with(synth.Enhanced(sets), with(sets[0], synth.Elements{tag.PixelData: nil, tag.SpacingBetweenSlices: 2}))
	delete(legacy, tag.PerFrameFunctionalGroupsSequence)
	if v := ingestSets(t, legacy).only(t); v.Flat || v.Geometry.Known != (volume.Known{Scaled: true}) {
		t.Errorf("flat %v, %+v", v.Flat, v.Geometry.Known)
	}
	if v := ingestSets(t, with(legacy, synth.Elements{tag.FrameIncrementPointer: []int{0x18, 0x1063}})).only(t); !v.Flat || v.Dims[2] != 3 {
		t.Errorf("a loop gave flat %v, %v", v.Flat, v.Dims)
	}
}

func TestEnhancedPETAndTomosynthesis(t *testing.T) {
	want := scan(3)
	want.Rescale = []volume.Rescale{{Slope: 0.5}, {Slope: 2}, {Slope: 7.25}}
	for modality, class := range map[string]string{"PT": "1.2.840.10008.5.1.4.1.1.130", "MG": "1.2.840.10008.5.1.4.1.1.13.1.3"} {
		wantSameInPatient(t, ingestSets(t, with(synth.Enhanced(slicesOf(want)), synth.Elements{tag.Modality: modality, tag.SOPClassUID: class})).only(t), want)
	}
}

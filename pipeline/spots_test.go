package pipeline_test

import (
	"math/rand/v2"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/analysis"
	"voxroom/internal/corpus"
	"voxroom/internal/volume"
	"voxroom/pipeline"
	"voxroom/pipeline/train"
)

// wantNodes plants lesions of some contrasts around points of voxel space.
func wantNodes(t *testing.T, scan *volume.Volume, contrasts map[volume.Vec]float32) {
	lesions := map[volume.Vec]map[[3]int]bool{}
	for centre, contrast := range contrasts {
		scan, lesions[centre] = synth.Plant(scan, centre, contrast)
	}
	result := analyse(t, scan, "ct-body", pipeline.Options{})
	for centre, lesion := range lesions {
		if dice := train.BestNode(scan, result, analysis.MaxCodes, func(i, j, k int) bool { return lesion[[3]int{i, j, k}] }); dice < 0.6 {
			t.Errorf("the lesion at %v has no node of its own: Dice %.2f", centre, dice)
		}
	}
}

func TestSmallLesionsInNoisyMuscleHaveANodeEach(t *testing.T) {
	v, random := synth.Phantom(synth.AxialGrid([3]int{200, 200, 48}, volume.Vec{1.5, 1.5, 1.5})), rand.New(rand.NewPCG(1, 2))
	for n, samples := 0, volume.Samples[uint16](v.Data); n < len(samples); n++ {
		samples[n] += uint16(random.IntN(20))
	}
	wantNodes(t, v, map[volume.Vec]float32{{130, 90, 32}: 80, {120.5, 110.5, 10.3}: -60})
}

func TestSmallLesionsInARealLiverHaveANodeEach(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a real scan")
	}
	ct, err := nifti.ReadFile(corpus.Path(t, "labelled/ct-organs/abdomen/ct.nii.gz"))
	if err != nil {
		t.Fatal(err)
	}
	wantNodes(t, ct, map[volume.Vec]float32{{92, 55, 102}: 100, {80.3, 70.2, 105.4}: -100})
}

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"voxroom/internal/explore/wand"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

const (
	abdomen       = "labelled/ct-organs/abdomen/ct.nii.gz"
	abdomenLabels = "labelled/ct-organs/abdomen/labels.nii.gz"
)

var organs = []task{
	{name: "liver", image: abdomen, labels: abdomenLabels, values: []float64{5}},
	{name: "spleen", image: abdomen, labels: abdomenLabels, values: []float64{1}},
	{name: "right kidney", image: abdomen, labels: abdomenLabels, values: []float64{2}},
	{name: "left kidney", image: abdomen, labels: abdomenLabels, values: []float64{3}},
}

func scoreOrganClicks(corpus string) error { return scoreClicks(corpus, organs, 9) }

func scoreDevelopmentClicks(corpus string) error {
	tasks, err := readTasks(strings.NewReader(developmentTasks))
	if err != nil {
		return err
	}
	return scoreClicks(corpus, slices.DeleteFunc(tasks, func(t task) bool { return t.image == abdomen }), 1)
}

// scoreClicks prints, for so many clicks in each structure, how well the wheel's best region fits it.
func scoreClicks(corpus string, tasks []task, clicks int) error {
	fmt.Println("| Structure | Best region | Worst click | Best click | First shown | Notches |\n|---|---|---|---|---|---|")
	for _, t := range tasks {
		s, err := open(corpus, t, nil)
		if err != nil {
			return err
		}
		var best, first, notches []float64
		for random := t.random(); len(best) < clicks; {
			dices, likeliest := s.wheel(random)
			at := slices.Index(dices, slices.Max(dices))
			best, first, notches = append(best, dices[at]), append(first, dices[likeliest]), append(notches, math.Abs(float64(at-likeliest)))
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %.2f | %.0f |\n", t.name, median(best), slices.Min(best), slices.Max(best), median(first), median(notches))
	}
	return nil
}

// wheel clicks in the structure, and returns the Dice of each region, and which is shown first.
func (s subject) wheel(random *rand.Rand) (dices []float64, likeliest int) {
	truth := structure.FromLabels(s.scan.Dims, s.truth)[true]
	regions := wand.Find(s.scan, s.Analysis, s.Codes, wellInside(truth, s.scan.Grid().Spacing(), random))
	dices = make([]float64, max(regions.Count(), 1))
	for n := range regions.Count() {
		mask := regions.Mask(n)
		dices[n] = 2 * float64(mask.Intersect(truth).Count()) / float64(mask.Count()+truth.Count())
	}
	return dices, regions.Likeliest
}

// wellInside returns, of eight random voxels of a mask, the farthest from its boundary along the axes.
func wellInside(mask *structure.Mask, spacing volume.Vec, random *rand.Rand) (best [3]int) {
	voxels, deepest := slices.Collect(mask.Voxels(1)), 0.0
	for range 8 {
		voxel, depth := voxels[random.IntN(len(voxels))], math.Inf(1)
		for way := range 6 {
			axis, at := way/2, voxel
			for mask.At(at[0], at[1], at[2]) {
				at[axis] += 2*(way%2) - 1
			}
			depth = min(depth, math.Abs(float64(at[axis]-voxel[axis]))*spacing[axis])
		}
		if depth > deepest {
			best, deepest = voxel, depth
		}
	}
	return best
}

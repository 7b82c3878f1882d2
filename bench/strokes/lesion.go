package main

import (
	"fmt"

	"voxroom/ingest/synth"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// scoreLesions plants lesions in the abdomen's liver, one at a time, and prints how many get a node.
func scoreLesions(corpus string) error {
	const trials, own = 10, 0.5
	s, err := open(corpus, organs[0], nil)
	if err != nil {
		return err
	}
	liver, dims, random := structure.FromLabels(s.scan.Dims, s.truth)[true], s.scan.Dims, organs[0].random()
	fmt.Printf("| Contrast | Lesions whose leaf has a Dice of at least %.1f | Median Dice |\n|---|---|---|\n", own)
	for _, contrast := range []float32{200, -200, 100, -100} {
		var dices []float64
		found := 0
		for len(dices) < trials {
			var centre volume.Vec
			voxel := wellInside(liver, s.scan.Grid().Spacing(), random)
			for axis, at := range voxel {
				centre[axis] = float64(at) + random.Float64() - 0.5
			}
			planted, lesion := synth.Plant(s.scan, centre, contrast)
			result, err := analyse(planted, nil)
			if err != nil {
				return err
			}
			hits, dice := map[uint8]int{}, 0.0 // the working grid is this scan's own
			for v := range lesion {
				hits[result.Codes[(v[2]*dims[1]+v[1])*dims[0]+v[0]]]++
			}
			for code, count := range hits {
				dice = max(dice, 2*float64(count)/float64(result.Analysis.Counts[code]+len(lesion)))
			}
			if dices = append(dices, dice); dice >= own {
				found++
			}
		}
		fmt.Printf("| %+.0f HU | %d of %d | %.2f |\n", contrast, found, trials, median(dices))
	}
	return nil
}

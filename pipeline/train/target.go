package main

import "voxroom/pipeline"

// material is a voxel of a clean scene: what the scanner's blur and noise hide, and the decoder must restore.
type material struct {
	tone     float32 // the mean value of the whole body that the voxel is in
	value    float32 // its own
	contrast float32 // the standard deviation of the values in that body
}

// A value is spread over ramps that rise one after another. The squared distance between two values
// then grows in step with their difference, so that small differences count beside large ones.
const (
	toneRamps   = 12
	valueRamps  = 6
	targetCount = toneRamps + valueRamps + 2

	valueWeight   = 0.7
	contrastRange = 0.15 // of each of its two ramps
)

// rampTable holds the ramps' heights for 0 to 1, in tableSteps steps.
const tableSteps = 1024

var toneTable, valueTable = rampTable(toneRamps, 1), rampTable(valueRamps, valueWeight)

func rampTable(ramps int, weight float32) (table [tableSteps + 1][]float32) {
	for step := range table {
		for ramp := range ramps {
			// Each overlaps half of the next.
			table[step] = append(table[step], weight*unit((float32(step)/tableSteps*float32(ramps+1)-float32(ramp))/2))
		}
	}
	return table
}

func unit(x float32) float32 { return clamp(x, 0, 1) }

func clamp(x, low, high float32) float32 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

func (m material) encoded() (target [targetCount]float32) {
	step := func(v float32) int { return int(tableSteps * unit((v+pipeline.Overshoot)/(1+2*pipeline.Overshoot))) }
	copy(target[:], toneTable[step(m.tone)])
	copy(target[toneRamps:], valueTable[step(m.value)])
	target[targetCount-2], target[targetCount-1] = unit(m.contrast/contrastRange), unit(m.contrast/contrastRange-1)
	return target
}

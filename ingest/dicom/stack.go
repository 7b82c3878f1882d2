package dicom

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"voxroom/ingest/input"
)

// stack is the frames of one volume, in order along the normal, or of one picture or loop.
type stack struct {
	frames []*frame
	flat   bool
	label  string
	// missing counts the positions that other time points have and this one lacks.
	missing int
}

func (s stack) release() {
	for _, f := range s.frames {
		f.pixels.release()
	}
}

// groupByPlane parts frames into those that could share a stack: parallel, and alike in matrix and
// spacing. Frames that have no place, or are no slices, stay with their own file.
func groupByPlane(frames []*frame) (groups [][]*frame, err error) {
	last := -1
	for _, f := range frames {
		if last < 0 || !f.sharesPlane(groups[last][0]) {
			if last = -1; f.placed && !f.flat {
				last = slices.IndexFunc(groups, func(g []*frame) bool { return f.sharesPlane(g[0]) })
			}
		}
		if last < 0 {
			if last, groups = len(groups), append(groups, nil); len(groups) > input.MaxVolumes {
				return nil, input.Refuse("the series is past the limit of %d volumes", input.MaxVolumes)
			}
		}
		groups[last] = append(groups[last], f)
	}
	return groups, nil
}

func (f *frame) sharesPlane(g *frame) bool {
	if !f.placed || f.flat || !g.placed || g.flat {
		return f.Instance == g.Instance && f.placed == g.placed && f.flat == g.flat
	}
	// Over 500 mm, this much rounding in a cosine or a spacing moves a voxel by 0.25 mm.
	const tolerance = 5e-4
	return f.across.Sub(g.across).Norm() < tolerance && f.down.Sub(g.down).Norm() < tolerance &&
		math.Abs(f.spacing[0]/g.spacing[0]-1) < tolerance && math.Abs(f.spacing[1]/g.spacing[1]-1) < tolerance &&
		f.tile.Size() == g.tile.Size() && (f.level > 0) == (g.level > 0) &&
		f.pixels.channels == g.pixels.channels && f.inverted() == g.inverted()
}

func (f *frame) inverted() bool { return f.pixels.photometric == "MONOCHROME1" }

// byPosition returns the frames at each position, along the normal, each list in order of time.
func byPosition(frames []*frame) (positions [][]*frame) {
	frames = slices.Clone(frames)
	normal, tolerance := frames[0].normal(), min(frames[0].spacing[0], frames[0].spacing[1], 1)/20
	depth := func(f *frame) float64 {
		if f.level > 0 { // motion correction moves whole mosaics, whose slices must not interleave
			return float64(f.level)
		}
		return f.origin.Dot(normal)
	}
	slices.SortStableFunc(frames, func(a, b *frame) int { return cmp.Compare(depth(a), depth(b)) })
	start := 0
	for i := 1; i <= len(frames); i++ {
		if i == len(frames) || depth(frames[i])-depth(frames[i-1]) > tolerance {
			slices.SortStableFunc(frames[start:i], byTime)
			positions, start = append(positions, frames[start:i]), i
		}
	}
	return positions
}

// partition groups items by a key, in order of first appearance.
func partition[T any, K comparable](items []T, key func(T) K) (parts [][]T) {
	place := map[K]int{}
	for _, f := range items {
		i, seen := place[key(f)]
		if !seen {
			i, place[key(f)], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], f)
	}
	return parts
}

func findStacks(frames []*frame) ([]stack, error) {
	if !frames[0].placed || frames[0].flat {
		return []stack{{frames: frames, flat: frames[0].flat || len(frames) == 1}}, nil
	}
	stacks, err := splitByTraits(frames, 0)
	for _, s := range stacks {
		if err == nil && !s.flat && zigzags(s.frames) {
			err = input.Refuse("the slices do not lie along one line, and may be those of two scans")
		}
	}
	if err != nil {
		return nil, err
	}
	return stacks, nil
}

// traitLabels name the parts that each of a frame's traits makes.
var traitLabels = [...]string{"%s", "echo %s", "TE %s ms", "TI %s ms", "stack %s"}

// splitByTraits parts frames whose positions repeat by each trait in turn, and then by time.
func splitByTraits(frames []*frame, trait int) (stacks []stack, err error) {
	positions := byPosition(frames)
	if len(positions) == len(frames) {
		return []stack{{frames: slices.Concat(positions...), flat: len(frames) == 1}}, nil
	}
	if trait == len(traitLabels) {
		return splitByTime(positions)
	}
	parts := partition(frames, func(f *frame) string { return f.traits[trait] })
	for _, part := range parts {
		found, err := splitByTraits(part, trait+1)
		if err != nil {
			return nil, err
		}
		name := part[0].traits[trait]
		if trait == 0 {
			name = distinctWords(name, parts)
		}
		for _, s := range found {
			if len(parts) > 1 && name != "" {
				s.label = strings.TrimSuffix(fmt.Sprintf(traitLabels[trait], name)+", "+s.label, ", ")
			}
			stacks = append(stacks, s)
		}
	}
	return stacks, nil
}

// distinctWords returns the words of an image type that not all parts have.
func distinctWords(imageType string, parts [][]*frame) string {
	words := slices.DeleteFunc(strings.Fields(imageType), func(word string) bool {
		return !slices.ContainsFunc(parts, func(part []*frame) bool { return !slices.Contains(strings.Fields(part[0].traits[0]), word) })
	})
	return strings.Join(slices.Compact(words), " ")
}

// sidesteps counts the neighbours that are shifted against each other, within their plane, by more
// than half a pixel beyond the stack's tilt.
func sidesteps(frames []*frame) (count int) {
	first := frames[0]
	normal := first.normal()
	var slopes [2][]float64 // shift for each mm of depth, across and down
	for k := range frames[1:] {
		step := frames[k+1].origin.Sub(frames[k].origin)
		slopes[0] = append(slopes[0], step.Dot(first.across)/step.Dot(normal))
		slopes[1] = append(slopes[1], step.Dot(first.down)/step.Dot(normal))
	}
	tilt := [2]float64{median(slopes[0]), median(slopes[1])}
	for k := range frames[1:] {
		gap := frames[k+1].origin.Sub(frames[k].origin).Dot(normal)
		if math.Abs(slopes[0][k]-tilt[0])*gap > first.spacing[0]/2 || math.Abs(slopes[1][k]-tilt[1])*gap > first.spacing[1]/2 {
			count++
		}
	}
	return count
}

// zigzags tells two scans shuffled together from one whose table moved sideways between stations.
func zigzags(frames []*frame) bool { return sidesteps(frames) > max(1, len(frames)/8) }

// median returns the middle value, or the lower of the middle two.
func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

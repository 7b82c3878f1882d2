package dicom

import (
	"fmt"
	"slices"

	"voxroom/ingest/input"
)

// splitByTime parts the repeats of each position into time points.
func splitByTime(positions [][]*frame) ([]stack, error) {
	if len(positions) == 1 {
		return []stack{{frames: positions[0], flat: true}}, nil
	}
	parts := timePoints(positions)
	if parts == nil {
		return nil, input.Refuse("some positions repeat more often than others, and nothing says which slices belong together")
	}
	earliest := map[*frame]*frame{}
	for _, part := range parts {
		earliest[part[0]] = slices.MinFunc(part, byTime)
	}
	slices.SortStableFunc(parts, func(a, b []*frame) int { return byTime(earliest[a[0]], earliest[b[0]]) })
	stacks := make([]stack, len(parts))
	for t, part := range parts {
		stacks[t] = stack{frames: part, flat: len(part) == 1, label: fmt.Sprintf("t=%d", t+1), missing: len(positions) - len(part)}
		if b := part[0].diffusion[0]; b != "" {
			stacks[t].label += ", b=" + b
		}
	}
	return stacks, nil
}

// timePoints returns parts that each have a position at most once, in the positions' order, or nil.
// Counting repeats off in order of time comes late: with a slice lost, it would mix time points.
func timePoints(positions [][]*frame) [][]*frame {
	frames := slices.Concat(positions...)
	repeats := len(slices.MaxFunc(positions, func(a, b []*frame) int { return len(a) - len(b) }))
	complete := len(frames) == repeats*len(positions)
	type weighting struct {
		diffusion [2]string
		turn      int
	}
	type slot struct {
		position, rank int
		weighted       weighting
	}
	slots, firstNumber := map[*frame]slot{}, frames[0].number
	for position, here := range positions {
		turns := map[[2]string]int{}
		for rank, f := range here {
			slots[f], firstNumber = slot{position, rank, weighting{f.diffusion, turns[f.diffusion]}}, min(firstNumber, f.number)
			if complete && f.diffusion[0] != "" {
				turns[f.diffusion]++
			}
		}
	}
	try := func(key func(*frame) any) [][]*frame {
		parts := partition(frames, key)
		for _, part := range parts {
			for i := range part[1:] {
				if slots[part[i]].position == slots[part[i+1]].position {
					return nil
				}
			}
		}
		if len(parts) != repeats {
			return nil
		}
		return parts
	}
	// numbered tries instance numbers that count through one of time and position within the other.
	numbered := func(split func(n int) (time, position int)) [][]*frame {
		for _, f := range frames {
			_, position := split(f.number - firstNumber)
			if _, want := split(positions[slots[f].position][0].number - firstNumber); position != want {
				return nil
			}
		}
		return try(func(f *frame) any { time, _ := split(f.number - firstNumber); return time })
	}
	for _, key := range []func(*frame) any{
		func(f *frame) any { return f.Instance },
		func(f *frame) any { return f.when.temporal },
		// The order of gradient directions can differ between positions, so each is counted off alone.
		func(f *frame) any { return slots[f].weighted },
		func(f *frame) any { return f.when.acquisition },
	} {
		if parts := try(key); parts != nil {
			return parts
		}
	}
	if complete {
		return try(func(f *frame) any { return slots[f].rank })
	}
	if parts := try(func(f *frame) any { return f.when }); parts != nil {
		return parts
	}
	if parts := numbered(func(n int) (int, int) { return n / len(positions), n % len(positions) }); parts != nil {
		return parts
	}
	return numbered(func(n int) (int, int) { return n % repeats, n / repeats })
}

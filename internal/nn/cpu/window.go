package cpu

import "voxroom/internal/nn"

// tapTable is the taps of several outputs, padded to the same number.
type tapTable struct {
	offsets []int32
	weights []float32
	taps    int
}

// newTapTable turns coordinates into offsets (at − first)·stride. Padding repeats a tap with no
// weight, which changes neither a sum nor a maximum.
func newTapTable(outputs [][]nn.Tap, first, stride int) tapTable {
	table := tapTable{taps: 1}
	for _, taps := range outputs {
		table.taps = max(table.taps, len(taps))
	}
	table.offsets, table.weights = make([]int32, len(outputs)*table.taps), make([]float32, len(outputs)*table.taps)
	for o, taps := range outputs {
		for t := 0; t < table.taps && len(taps) > 0; t++ {
			table.offsets[o*table.taps+t] = int32((int(taps[t%len(taps)].At) - first) * stride)
			if t < len(taps) {
				table.weights[o*table.taps+t] = taps[t].Weight
			}
		}
	}
	return table
}

// Window implements [nn.Backend], one axis after another: y, z, then x.
func (b *Backend) Window(dst nn.Plane, src []nn.Plane, taps *nn.WindowTaps) error {
	out := Values(dst)
	if len(src) == 0 {
		clear(out)
		return nil
	}
	channels, in := dst.Channels, src[0].Rect
	inLine, outLine := in.Dx()*channels, dst.Rect.Dx()*channels
	blendLines, blendPixels := b.isa.fitting(inLine).blendSum, b.isa.fitting(channels).blendSum
	if taps.Max {
		blendLines, blendPixels = b.isa.fitting(inLine).blendMax, b.isa.fitting(channels).blendMax
	}
	down, across := newTapTable(taps.Y, in.Min.Y, inLine), newTapTable(taps.X, in.Min.X, channels)
	planes := make([]int32, len(src))
	for z := range planes {
		planes[z] = int32(z * inLine)
	}
	b.each(dst.Rect.Dy(), func(w *worker, y int) {
		row := out[y*outLine:][:outLine]
		lines := w.input.get(len(src) * inLine)
		for z, plane := range src {
			blendLines(lines[z*inLine:], Values(plane), down.offsets[y*down.taps:][:down.taps], down.weights[y*down.taps:], down.taps, inLine)
		}
		line := lines
		if len(src) > 1 || taps.Z[0] != 1 {
			line = w.output.get(inLine)
			blendLines(line, lines, planes, taps.Z, len(src), inLine)
		}
		blendPixels(row, line, across.offsets, across.weights, across.taps, channels)
		if taps.Max {
			for x, column := range taps.X {
				if len(column) == 0 || len(taps.Y[y]) == 0 {
					clear(row[x*channels:][:channels])
				}
			}
		}
	})
	return nil
}

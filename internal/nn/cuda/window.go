package cuda

import (
	"math"

	"voxroom/internal/nn"
)

type windowArgs struct {
	dst, src            plane
	columns, rows       uint64
	columnTaps, rowTaps int32
	gauge               uint64
}

// window is a table of taps on the card. It lasts until the next Sync.
type window struct {
	*buffer
	args windowArgs
	job  []uint64
}

type windowKey struct {
	x, y     *[]nn.Tap
	dst, src plane
	isMax    bool
}

func (b *Backend) Window(dst nn.Plane, src []nn.Plane, taps *nn.WindowTaps) (err error) {
	if dst.Rect.Empty() {
		return nil
	}
	key := windowKey{x: &taps.X[0], y: &taps.Y[0], dst: shapeOf(dst), isMax: taps.Max}
	if len(src) > 0 {
		key.src = shapeOf(src[0])
	}
	w := b.windows[key]
	if w == nil {
		if w, err = b.newWindow(key.dst, key.src, taps); err != nil {
			return err
		}
		b.windows[key] = w
	}
	w.job = append(w.job[:0], b.address(dst))
	for z, p := range src {
		w.job = append(w.job, b.address(p), uint64(math.Float32bits(taps.Z[z])))
	}
	kernel, rows := "sum_1x1", 4
	switch {
	case taps.Max:
		kernel = "max_1x2"
	case w.args.columnTaps > 1:
		kernel, rows = "sum_1x2", 2
	case len(src)%3 == 0:
		kernel = "sum_3x1"
	}
	g := key.dst.strips(kernel, rows)
	return start(b, &g, &w.args, w.job...)
}

func (b *Backend) newWindow(dst, src plane, taps *nn.WindowTaps) (w *window, err error) {
	x, y := taps.X[:dst.width], taps.Y[:dst.height]
	columnTaps, rowTaps := longest(x), longest(y)
	if taps.Max || columnTaps > 1 || rowTaps > 1 {
		columnTaps, rowTaps = roundUp(columnTaps, 2), roundUp(rowTaps, 2)
	}
	w = &window{args: windowArgs{dst: dst, src: src, columnTaps: int32(columnTaps), rowTaps: int32(rowTaps), gauge: b.gauges.shared()}}
	w.buffer, err = b.constants(
		array{&w.args.columns, bytesOf(tableOf(x, columnTaps, src.x, taps.Max))},
		array{&w.args.rows, bytesOf(tableOf(y, rowTaps, src.y, taps.Max))})
	return w, err
}

func (b *Backend) forgetWindows() {
	for _, w := range b.windows {
		w.Free()
	}
	clear(b.windows)
}

func longest(lists [][]nn.Tap) int {
	length := 1
	for _, list := range lists {
		length = max(length, len(list))
	}
	return length
}

// tableOf fills each list of taps up to a length, as WindowArgs in kernels/window.h has them.
func tableOf(lists [][]nn.Tap, length int, corner int32, isMax bool) []nn.Tap {
	table := make([]nn.Tap, 0, len(lists)*length)
	for _, list := range lists {
		first := len(table)
		for _, tap := range list {
			if tap.At -= corner; isMax {
				tap.Weight = 1
			}
			table = append(table, tap)
		}
		if len(list) == 0 {
			table = append(table, nn.Tap{})
		}
		for len(table) < first+length {
			table = append(table, nn.Tap{At: table[first].At})
		}
	}
	return table
}

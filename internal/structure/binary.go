package structure

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// The binary form is magic and then unsigned varints: the columns, rows and slices; the number of
// runs; and for each run the voxels skipped since the last and its length, column fastest.
// No run goes beyond its row.
const magic = "vxm1"

const (
	maxSide = 1 << 20
	// maxSpanned bounds the rows that a decoded mask spans, as empty ones between its runs take
	// memory but no input. A volume of 512×512×4000 has an eighth as many.
	maxSpanned = 1 << 24
)

var errDamaged = errors.New("structure: the mask is damaged or cut short")

// MarshalBinary returns the mask in a compact form. Equal masks give equal bytes.
func (m *Mask) MarshalBinary() ([]byte, error) {
	runs := 0
	for row := range m.Rows() {
		runs += len(row.Runs)
	}
	data := append(make([]byte, 0, 32+4*runs), magic...)
	for _, n := range [...]int{m.dims[0], m.dims[1], m.dims[2], runs} {
		data = binary.AppendUvarint(data, uint64(n))
	}
	last := 0
	for row := range m.Rows() {
		at := (row.K*m.dims[1] + row.J) * m.dims[0]
		for _, run := range row.Runs {
			data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(at+int(run.Start)-last)), uint64(run.End-run.Start))
			last = at + int(run.End)
		}
	}
	return data, nil
}

// UnmarshalBinary reads what MarshalBinary wrote into a new, zero mask. Any input is safe.
func (m *Mask) UnmarshalBinary(data []byte) error {
	data, sound := bytes.CutPrefix(data, []byte(magic))
	if !sound {
		return errors.New("structure: not a mask of a known format")
	}
	next := func(least, most int) int {
		n, size := binary.Uvarint(data)
		if sound = sound && size > 0 && n >= uint64(least) && n <= uint64(most); !sound {
			return least
		}
		data = data[size:]
		return int(n)
	}
	dims := [3]int{next(1, maxSide), next(1, maxSide), next(1, maxSide)}
	b, voxels, at, spanned, lastRow := NewBuilder(dims), dims[0]*dims[1]*dims[2], 0, 0, -1
	for range next(0, len(data)/2) {
		at += next(0, voxels-at)
		i, row := at%dims[0], at/dims[0]
		length := next(1, dims[0]-i)
		if at += length; !sound || at > voxels {
			return errDamaged
		}
		if lastRow >= 0 && row/dims[1] == lastRow/dims[1] {
			spanned += row - lastRow
		}
		if lastRow = row; spanned > maxSpanned {
			return fmt.Errorf("structure: the mask spans more than %d rows", maxSpanned)
		}
		b.Add(row%dims[1], row/dims[1], i, i+length)
	}
	if !sound || len(data) > 0 {
		return errDamaged
	}
	*m = *b.Mask()
	return nil
}

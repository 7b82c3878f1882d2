package input

import (
	"encoding/binary"

	"voxroom/internal/volume"
)

// FloatsFromInt64 turns little-endian 64-bit integers, which no sample type holds, into float64
// in place. It refuses values that would be rounded.
func FloatsFromInt64(data []byte, signed bool) error {
	const exact = 1 << 53
	floats := volume.Samples[float64](data)
	for i := range floats {
		n := int64(binary.LittleEndian.Uint64(data[8*i:]))
		if n > exact || n < -exact || n < 0 && !signed {
			return Refuse("64-bit integers beyond 2^53 cannot be kept exactly")
		}
		floats[i] = float64(n)
	}
	return nil
}

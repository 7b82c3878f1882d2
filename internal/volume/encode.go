package volume

import (
	"math"
	"math/bits"
	"slices"

	"golang.org/x/sys/unix"
)

// Allocate returns zeroed memory for a volume's samples.
func Allocate(size int) []byte {
	data := make([]byte, size)
	if size >= 4<<20 {
		// Huge pages spare most of the page faults. A kernel without them refuses, which costs nothing.
		_ = unix.Madvise(data, unix.MADV_HUGEPAGE)
	}
	return data
}

// SetRescale gives every slice the same rescale.
func (h *Header) SetRescale(r Rescale) {
	h.Rescale = nil
	if r != (Rescale{Slope: 1}) {
		h.Rescale = slices.Repeat([]Rescale{r}, h.Dims[2])
	}
}

// Encode is the inverse of [Decode]. The type must be able to hold the values; integers are rounded.
func Encode(data []byte, values []float64, t SampleType, r Rescale) {
	switch t {
	case Uint8:
		unscale(data, values, r, true)
	case Int8:
		unscale(Samples[int8](data), values, r, true)
	case Uint16:
		unscale(Samples[uint16](data), values, r, true)
	case Int16:
		unscale(Samples[int16](data), values, r, true)
	case Uint32:
		unscale(Samples[uint32](data), values, r, true)
	case Int32:
		unscale(Samples[int32](data), values, r, true)
	case Float32:
		unscale(Samples[float32](data), values, r, false)
	case Float64:
		unscale(Samples[float64](data), values, r, false)
	}
}

func unscale[T Sample](dst []T, values []float64, r Rescale, round bool) {
	dst = dst[:len(values)]
	scaled := r != Rescale{Slope: 1}
	for i, value := range values {
		if scaled {
			value = (value - r.Intercept) / r.Slope
		}
		if round {
			value = math.RoundToEven(value)
		}
		dst[i] = T(value)
	}
}

// SwapBytes reverses the byte order of each sample of the given size, in place.
func SwapBytes(data []byte, size int) {
	switch size {
	case 2:
		for i, s := range Samples[uint16](data) {
			Samples[uint16](data)[i] = bits.ReverseBytes16(s)
		}
	case 4:
		for i, s := range Samples[uint32](data) {
			Samples[uint32](data)[i] = bits.ReverseBytes32(s)
		}
	case 8:
		for sample := range slices.Chunk(data, size) {
			slices.Reverse(sample)
		}
	}
}

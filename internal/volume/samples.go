package volume

import "unsafe"

// SampleType names the numeric type of stored samples.
type SampleType string

// The sample types.
const (
	Uint8   SampleType = "uint8"
	Int8    SampleType = "int8"
	Uint16  SampleType = "uint16"
	Int16   SampleType = "int16"
	Uint32  SampleType = "uint32"
	Int32   SampleType = "int32"
	Float32 SampleType = "float32"
	Float64 SampleType = "float64"
)

// Sample is the set of Go types behind the sample types.
type Sample interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | float32 | float64
}

// Size returns the bytes in one sample, or 0 for an unknown type.
func (t SampleType) Size() int {
	switch t {
	case Uint8, Int8:
		return 1
	case Uint16, Int16:
		return 2
	case Uint32, Int32, Float32:
		return 4
	case Float64:
		return 8
	}
	return 0
}

// Samples views data as samples without copying. Like all of voxroom, it needs a little-endian CPU.
func Samples[T Sample](data []byte) []T {
	var sample T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(sample)))
}

// AsBytes is the inverse of [Samples].
func AsBytes[T Sample](samples []T) []byte {
	var sample T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(samples))), len(samples)*int(unsafe.Sizeof(sample)))
}

// Decode fills dst with the real-world values of the first len(dst) samples in data.
func Decode[F float32 | float64](dst []F, data []byte, t SampleType, r Rescale) {
	switch t {
	case Uint8:
		rescale(dst, data, r)
	case Int8:
		rescale(dst, Samples[int8](data), r)
	case Uint16:
		rescale(dst, Samples[uint16](data), r)
	case Int16:
		rescale(dst, Samples[int16](data), r)
	case Uint32:
		rescale(dst, Samples[uint32](data), r)
	case Int32:
		rescale(dst, Samples[int32](data), r)
	case Float32:
		if same, ok := any(dst).([]float32); ok && r == (Rescale{Slope: 1}) {
			copy(same, Samples[float32](data)[:len(same)])
			return
		}
		rescale(dst, Samples[float32](data), r)
	case Float64:
		rescale(dst, Samples[float64](data), r)
	}
}

func rescale[F float32 | float64, T Sample](dst []F, src []T, r Rescale) {
	for i, s := range src[:len(dst)] {
		dst[i] = F(float64(s)*r.Slope + r.Intercept)
	}
}

// Value returns the real-world value of one channel of the voxel at column i, row j and slice k.
func (v *Volume) Value(i, j, k, channel int) float64 {
	var value [1]float64
	at := ((j*v.Dims[0]+i)*v.Channels + channel) * v.Type.Size()
	Decode(value[:], v.Slice(k)[at:], v.Type, v.SliceRescale(k))
	return value[0]
}

// SliceValues fills dst with slice k's real-world values, one a voxel. Colour gives its [Luma].
func (v *Volume) SliceValues(dst []float32, k int) { v.RowValues(dst[:v.Dims[0]*v.Dims[1]], 0, 0, k) }

// RowValues is like [Volume.SliceValues] for len(dst) voxels from column i of row j on.
func (v *Volume) RowValues(dst []float32, i, j, k int) {
	data := v.Slice(k)[(j*v.Dims[0]+i)*v.Channels*v.Type.Size():]
	if v.Channels == 1 {
		Decode(dst, data, v.Type, v.SliceRescale(k))
		return
	}
	for i := range dst {
		dst[i] = Luma(float32(data[3*i]), float32(data[3*i+1]), float32(data[3*i+2]))
	}
}

// Luma returns the grey value of a colour, by BT.601.
func Luma[F float32 | float64](red, green, blue F) F { return 0.299*red + 0.587*green + 0.114*blue }

package volume

import "math"

// Narrow stores the samples, in place, in the smallest type that holds each of them exactly.
func (v *Volume) Narrow() {
	const block = 4096
	size := v.Type.Size()
	if size == 1 {
		return
	}
	values, count := make([]float64, block), len(v.Data)/size
	span := sampleSpan{whole: true, single: true}
	for start := 0; start < count; start += block {
		values := values[:min(block, count-start)]
		Decode(values, v.Data[start*size:], v.Type, Rescale{Slope: 1})
		if span.include(values); span.narrowest().Size() >= size {
			return
		}
	}
	narrow := span.narrowest()
	for start := 0; start < count; start += block {
		values := values[:min(block, count-start)]
		Decode(values, v.Data[start*size:], v.Type, Rescale{Slope: 1})
		Encode(v.Data[start*narrow.Size():], values, narrow, Rescale{Slope: 1})
	}
	v.Type = narrow
	v.Data = v.Data[:v.Bytes()]
}

// sampleSpan describes a set of values that includes zero.
type sampleSpan struct {
	low, high float64
	whole     bool // all are integers
	single    bool // all are float32
}

func (s *sampleSpan) include(values []float64) {
	low, high, whole, single := s.low, s.high, s.whole, s.single
	for _, x := range values {
		if x < low {
			low = x
		} else if x > high {
			high = x
		}
		whole = whole && x == math.Trunc(x)
		single = single && (float64(float32(x)) == x || math.IsNaN(x))
	}
	*s = sampleSpan{low, high, whole, single}
}

func (s *sampleSpan) narrowest() SampleType {
	for _, t := range []struct {
		name      SampleType
		low, high float64
	}{
		{Uint8, 0, math.MaxUint8}, {Int8, math.MinInt8, math.MaxInt8},
		{Int16, math.MinInt16, math.MaxInt16}, {Uint16, 0, math.MaxUint16},
		{Int32, math.MinInt32, math.MaxInt32}, {Uint32, 0, math.MaxUint32},
	} {
		if s.whole && s.low >= t.low && s.high <= t.high {
			return t.name
		}
	}
	if s.single {
		return Float32
	}
	return Float64
}

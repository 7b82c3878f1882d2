package volume

import (
	"bytes"
	"io"
	"math"
	"slices"
)

// Even presents a volume as formats with one affine and one rescale need it.
type Even struct {
	Grid    Grid
	Type    SampleType
	Rescale Rescale
	// Verbatim is true if the grid's samples are the volume's own, byte for byte.
	Verbatim bool

	source  *Volume
	regular bool
}

// Even returns the volume on [Header.Grid]. Samples keep their type if all slices share a rescale
// and none has to be blended; otherwise they become real-world floats.
func (v *Volume) Even() Even {
	e := Even{Grid: v.Grid(), Type: v.Type, Rescale: v.SliceRescale(0), source: v, regular: v.Geometry.Regular()}
	// Other formats take a slope of 0 to mean 1.
	mixed := slices.ContainsFunc(v.Rescale, func(r Rescale) bool { return r != e.Rescale || r.Slope == 0 })
	blended := slices.ContainsFunc(e.blends(), func(b blend) bool { return b.next > 0 })
	e.Verbatim = !mixed && e.regular
	if v.Channels == 1 && (mixed || blended) {
		e.Type, e.Rescale = Float32, Rescale{Slope: 1}
		if v.Type.Size() > 2 && v.Type != Float32 {
			e.Type = Float64
		}
	}
	return e
}

// Evenly returns the volume on [Header.Grid]: itself if it is regular, or else a resampled copy.
func (v *Volume) Evenly() (*Volume, error) {
	if v.Geometry.Regular() {
		return v, nil
	}
	even := v.Even()
	result := &Volume{Header: Header{
		Dims: even.Grid.Dims, Type: even.Type, Channels: v.Channels, Geometry: even.Grid.Geometry(),
		Rescale: slices.Repeat([]Rescale{even.Rescale}, even.Grid.Dims[2]),
	}}
	samples := bytes.NewBuffer(make([]byte, 0, result.Bytes()))
	err := even.WriteSamples(samples)
	result.Data = samples.Bytes()
	return result, err
}

// blend says what a slice of the grid is made of: source slice k and, with weight next, slice k+1.
type blend struct {
	k       int
	next    float64
	scanned bool
}

func (e Even) blends() []blend {
	g, blends := &e.source.Geometry, make([]blend, e.Grid.Dims[2])
	stack := g.Stack()
	for z := range blends {
		b := blend{k: z, scanned: true}
		if !e.regular {
			b.k, b.next, b.scanned = stack.Locate(e.Grid.ToPatient(Vec{0, 0, float64(z)}))
		}
		if b.next > 1-regularTolerance {
			b.k, b.next = b.k+1, 0
		} else if b.next < regularTolerance {
			b.next = 0
		}
		blends[z] = b
	}
	return blends
}

// WriteSamples writes the grid's samples, slice after slice. Where nothing was scanned they are
// the volume's lowest value, which no one can take for anatomy.
func (e Even) WriteSamples(w io.Writer) error {
	v := e.source
	if e.Verbatim {
		_, err := w.Write(v.Data)
		return err
	}
	count := v.Dims[0] * v.Dims[1] * v.Channels
	values, scratch, out := make([]float64, count), make([]float64, count), make([]byte, count*e.Type.Size())
	blank := math.Inf(1)
	if !e.regular {
		for k := range v.Dims[2] {
			Decode(scratch, v.Slice(k), v.Type, v.SliceRescale(k))
			for _, value := range scratch {
				if value < blank { // never NaN
					blank = value
				}
			}
		}
	}
	for _, b := range e.blends() {
		if b.scanned {
			clear(values)
			e.add(values, scratch, b.k, 1-b.next, blank)
			if b.next > 0 {
				e.add(values, scratch, b.k+1, b.next, blank)
			}
		} else {
			for i := range values {
				values[i] = blank
			}
		}
		Encode(out, values, e.Type, e.Rescale)
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	return nil
}

// add adds source slice k, weighted, to values. A slice that lies off the
// stack's axis is moved back by whole voxels.
func (e Even) add(values, scratch []float64, k int, weight, blank float64) {
	v := e.source
	Decode(scratch, v.Slice(k), v.Type, v.SliceRescale(k))
	var offset Vec
	if !e.regular {
		offset = e.Grid.ToVoxel(v.Geometry.Origins[k])
	}
	di, dj := int(math.Round(offset[0]))*v.Channels, int(math.Round(offset[1]))
	width := v.Dims[0] * v.Channels
	for j := range v.Dims[1] {
		for i := range width {
			value := blank
			if i >= di && i-di < width && j >= dj && j-dj < v.Dims[1] {
				value = scratch[(j-dj)*width+i-di]
			}
			values[j*width+i] += weight * value
		}
	}
}

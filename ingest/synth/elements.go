package synth

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/internal/volume"
)

// Elements is a DICOM data set. A value is a string, an int, a float64, a slice or array of
// numbers, little-endian []byte, []Elements for a sequence, [Fragments], or [Typed].
type Elements map[tag.Tag]any

// Typed is a value with a VR other than the dictionary's.
type Typed struct {
	VR    string
	Value any
}

// Fragments is compressed pixel data: the offset table, then each fragment.
type Fragments [][]byte

// File returns the data set as a file in the transfer syntax.
func (e Elements) File(syntax string) []byte {
	meta := Elements{tag.TransferSyntaxUID: syntax, tag.FileMetaInformationVersion: []byte{0, 1}, tag.ImplementationClassUID: "2.25.1"}
	if instance, ok := e[tag.SOPInstanceUID]; ok {
		meta[tag.MediaStorageSOPClassUID], meta[tag.MediaStorageSOPInstanceUID] = e[tag.SOPClassUID], instance
	}
	meta[tag.FileMetaInformationGroupLength] = len(meta.Encode(uid.ExplicitVRLittleEndian))
	file := bytes.NewBuffer(slices.Concat(make([]byte, 128), []byte("DICM"), meta.Encode(uid.ExplicitVRLittleEndian)))
	if syntax != uid.DeflatedExplicitVRLittleEndian {
		return append(file.Bytes(), e.Encode(syntax)...)
	}
	// None of these can fail: the level is valid, and the buffer grows.
	packer, _ := flate.NewWriter(file, flate.BestSpeed)
	_, _ = packer.Write(e.Encode(syntax))
	_ = packer.Close()
	return file.Bytes()
}

// Encode returns the bare elements. Sequences and items have undefined lengths.
func (e Elements) Encode(syntax string) []byte {
	w := encoder{order: binary.LittleEndian, implicit: syntax == uid.ImplicitVRLittleEndian}
	if syntax == uid.ExplicitVRBigEndian {
		w.order = binary.BigEndian
	}
	w.set(e)
	return w.out
}

type encoder struct {
	order    binary.AppendByteOrder
	implicit bool
	out      []byte
}

const undefined = -1

func (w *encoder) head(t tag.Tag, vr string, length int) {
	w.out = w.order.AppendUint16(w.order.AppendUint16(w.out, t.Group), t.Element)
	switch {
	case w.implicit || vr == "":
		w.out = w.order.AppendUint32(w.out, uint32(length))
	case vr[0] == 'O' || vr == "SQ" || vr == "UN" || vr == "UT":
		w.out = w.order.AppendUint32(append(w.out, vr[0], vr[1], 0, 0), uint32(length))
	default:
		w.out = w.order.AppendUint16(append(w.out, vr...), uint16(length))
	}
}

func (w *encoder) set(e Elements) {
	for _, t := range slices.SortedFunc(maps.Keys(e), tag.Tag.Compare) {
		var vr string
		value := e[t]
		if typed, ok := value.(Typed); ok {
			value, vr = typed.Value, typed.VR
		} else {
			vr = tag.MustFind(t).VRs[0]
		}
		switch value := value.(type) {
		case []Elements:
			w.head(t, vr, undefined)
			for _, item := range value {
				w.head(tag.Item, "", undefined)
				w.set(item)
				w.head(tag.ItemDelimitationItem, "", 0)
			}
			w.head(tag.SequenceDelimitationItem, "", 0)
		case Fragments:
			w.head(t, "OB", undefined)
			for _, fragment := range value {
				w.head(tag.Item, "", len(fragment))
				w.out = append(w.out, fragment...)
			}
			w.head(tag.SequenceDelimitationItem, "", 0)
		default:
			data := valueBytes(vr, value)
			w.head(t, vr, len(data))
			if w.out = append(w.out, data...); w.order == binary.BigEndian {
				volume.SwapBytes(w.out[len(w.out)-len(data):], binaryTypes[vr].Size())
			}
		}
	}
}

var binaryTypes = map[string]volume.SampleType{
	"US": volume.Uint16, "SS": volume.Int16, "OW": volume.Uint16, "AT": volume.Uint16, "UL": volume.Uint32,
	"FL": volume.Float32, "OF": volume.Float32, "FD": volume.Float64,
}

func valueBytes(vr string, value any) []byte {
	var data []byte
	pad := byte(' ')
	switch value := value.(type) {
	case []byte:
		data, pad = slices.Clip(value), 0
	case string:
		if data = []byte(value); vr == "UI" {
			pad = 0
		}
	default:
		numbers := numbersOf(reflect.ValueOf(value))
		if t, ok := binaryTypes[vr]; ok {
			data = make([]byte, len(numbers)*t.Size())
			volume.Encode(data, numbers, t, volume.Rescale{Slope: 1})
			break
		}
		texts := make([]string, len(numbers))
		for i, n := range numbers {
			texts[i] = strconv.FormatFloat(n, 'g', 10, 64)
		}
		data = []byte(strings.Join(texts, `\`))
	}
	if len(data)%2 != 0 {
		data = append(data, pad)
	}
	return data
}

func numbersOf(v reflect.Value) (numbers []float64) {
	switch v.Kind() {
	case reflect.Int:
		return []float64{float64(v.Int())}
	case reflect.Float64:
		return []float64{v.Float()}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			numbers = append(numbers, numbersOf(v.Index(i))...)
		}
		return numbers
	}
	panic(fmt.Sprintf("synth: %v is no DICOM value", v))
}

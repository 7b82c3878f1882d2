package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"

	"voxroom/internal/nn/onnx/onnxpb"
)

// constant is a tensor of weights or settings. The integers that we meet are small, and exact here.
type constant struct {
	dims   []int
	values []float32
	whole  bool // of an integer type
}

// ints returns the values, with the huge ones that mean "to the end" still huge.
func (c constant) ints() (values []int) {
	for _, v := range c.values {
		values = append(values, int(min(max(v, -1<<30), 1<<30)))
	}
	return values
}

// at returns one value. As in broadcasting, the index may have more axes, and any place on an axis of one.
func (c constant) at(index []int) float32 {
	flat := 0
	for axis, side := range c.dims {
		flat = flat*side + index[len(index)-len(c.dims)+axis]%side
	}
	return c.values[flat]
}

// broadcast returns the shape that holds both the constant's and another.
func (c constant) broadcast(other []int) ([]int, error) {
	dims := append(slices.Repeat([]int{1}, max(len(c.dims)-len(other), 0)), other...)
	for axis, side := range c.dims {
		if joint := &dims[len(dims)-len(c.dims)+axis]; *joint == 1 {
			*joint = side
		} else if side != 1 && side != *joint {
			return nil, fmt.Errorf("the shapes %v and %v do not broadcast", c.dims, other)
		}
	}
	return dims, nil
}

func countOf(dims []int) (int, error) {
	count := 1
	for _, d := range dims {
		if d < 0 || d > maxWeights || count*d > maxWeights {
			return 0, fmt.Errorf("shape %v is beyond the limit of %d values", dims, maxWeights)
		}
		count *= d
	}
	return count, nil
}

// tabulate returns the constant that has the given value at each index.
func tabulate(dims []int, whole bool, value func(index []int) float32) (constant, error) {
	count, err := countOf(dims)
	if err != nil || count > maxFolded {
		return constant{}, fmt.Errorf("shape %v is beyond the limit of %d values", dims, maxFolded)
	}
	c, index := constant{dims, make([]float32, count), whole}, make([]int, len(dims))
	for i := range c.values {
		for axis, rest := len(dims)-1, i; axis >= 0; axis-- {
			index[axis], rest = rest%dims[axis], rest/dims[axis]
		}
		if c.values[i] = value(index); whole {
			c.values[i] = float32(math.Trunc(float64(c.values[i])))
		}
	}
	return c, c.checkFinite()
}

func (c constant) checkFinite() error {
	if slices.ContainsFunc(c.values, func(v float32) bool { return v-v != 0 }) {
		return errors.New("holds a value that is not a finite number")
	}
	return nil
}

func decode(tensor *onnxpb.Tensor, files fs.FS) (constant, error) {
	var c constant
	for _, d := range tensor.GetDims() {
		c.dims = append(c.dims, int(d))
	}
	count, err := countOf(c.dims)
	if err != nil {
		return c, err
	}
	switch tensor.GetDataType() {
	case onnxpb.ElementType_FLOAT:
		c.values, err = elements(tensor, tensor.GetFloatData(), count, files)
	case onnxpb.ElementType_INT64:
		c.values, err = elements(tensor, tensor.GetInt64Data(), count, files)
		c.whole = true
	case onnxpb.ElementType_INT32:
		c.values, err = elements[int32](tensor, nil, count, files)
		c.whole = true
	case onnxpb.ElementType_DOUBLE:
		c.values, err = elements[float64](tensor, nil, count, files)
	default:
		err = fmt.Errorf("type %v is not supported; export the network in float32", tensor.GetDataType())
	}
	return c, errors.Join(err, c.checkFinite())
}

// elements finds a tensor's values: in its typed list, its raw bytes or a file beside the model.
func elements[T float32 | float64 | int32 | int64](tensor *onnxpb.Tensor, typed []T, count int, files fs.FS) ([]float32, error) {
	raw, size := tensor.GetRawData(), count*binary.Size(T(0))
	if len(tensor.GetExternalData()) > 0 {
		var err error
		if raw, err = external(tensor.GetExternalData(), size, files); err != nil {
			return nil, err
		}
	}
	if len(raw) == size {
		typed = make([]T, count)
		if _, err := binary.Decode(raw, binary.LittleEndian, typed); err != nil {
			return nil, err
		}
	}
	if len(typed) != count {
		return nil, fmt.Errorf("does not hold the %d values of its shape %v", count, tensor.GetDims())
	}
	values := make([]float32, count)
	for i, v := range typed {
		values[i] = float32(v)
	}
	return values, nil
}

func external(entries []*onnxpb.Entry, size int, files fs.FS) ([]byte, error) {
	where := map[string]string{"offset": "0"}
	for _, entry := range entries {
		where[entry.GetKey()] = entry.GetValue()
	}
	name := path.Clean(where["location"])
	offset, err := strconv.ParseInt(where["offset"], 10, 64)
	if err != nil || offset < 0 || !fs.ValidPath(name) {
		return nil, fmt.Errorf("its weights must lie in the model's folder, not at offset %q of %q", where["offset"], name)
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("its weights belong beside the model: %w", err)
	}
	defer func() { _ = file.Close() }()
	at, ok := file.(io.ReaderAt)
	if !ok {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	return io.ReadAll(io.NewSectionReader(at, offset, int64(size)))
}

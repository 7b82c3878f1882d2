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
}

func decode(tensor *onnxpb.Tensor, files fs.FS) (constant, error) {
	var c constant
	count := 1
	for _, d := range tensor.GetDims() {
		if d < 0 || d > maxWeights || count*int(d) > maxWeights {
			return c, fmt.Errorf("shape %v is beyond the limit of %d values", tensor.GetDims(), maxWeights)
		}
		c.dims, count = append(c.dims, int(d)), count*int(d)
	}
	var err error
	switch tensor.GetDataType() {
	case onnxpb.ElementType_FLOAT:
		c.values, err = elements(tensor, tensor.GetFloatData(), count, files)
	case onnxpb.ElementType_INT64:
		c.values, err = elements(tensor, tensor.GetInt64Data(), count, files)
	default:
		err = fmt.Errorf("type %v is not supported; export the network in float32", tensor.GetDataType())
	}
	if slices.ContainsFunc(c.values, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
		return c, errors.New("holds a value that is not a finite number")
	}
	return c, err
}

// elements finds a tensor's values: in its typed list, its raw bytes or a file beside the model.
func elements[T float32 | int64](tensor *onnxpb.Tensor, typed []T, count int, files fs.FS) ([]float32, error) {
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

package resnet3d

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"voxroom/internal/volume"
)

const maxHeader = 100 << 20 // the format's own limit

// entry describes a tensor in the header of a safetensors file. Offsets count from the header's end.
type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// readTensors reads the float32 tensors of the given names and shapes, and stops after the last.
func readTensors(r io.Reader, shapes map[string][]int) (map[string][]float32, error) {
	entries, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(shapes))
	for _, name := range names {
		switch e, ok := entries[name]; {
		case !ok:
			return nil, fmt.Errorf("not a ResNet-50 of timm or torchvision: it has no tensor %s", name)
		case !slices.Equal(e.Shape, shapes[name]):
			return nil, fmt.Errorf("not a ResNet-50: %s has the shape %v, not %v", name, e.Shape, shapes[name])
		case e.Type != "F32":
			return nil, fmt.Errorf("%s is of type %q; save the weights in float32", name, e.Type)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(entries[a].Offsets[0], entries[b].Offsets[0]) })
	tensors, position := map[string][]float32{}, int64(0)
	for _, name := range names {
		count, from, to := 1, entries[name].Offsets[0], entries[name].Offsets[1]
		for _, side := range shapes[name] {
			count *= side
		}
		if from < position || to-from != 4*int64(count) {
			return nil, fmt.Errorf("the file is damaged: %s overlaps another tensor, or has the wrong length", name)
		}
		values := make([]float32, count)
		if _, err = io.CopyN(io.Discard, r, from-position); err == nil {
			err = binary.Read(r, binary.LittleEndian, values)
		}
		if err != nil {
			return nil, fmt.Errorf("cut short before the end of %s: %w", name, err)
		}
		if slices.ContainsFunc(values, func(v float32) bool { return !volume.Finite(float64(v)) }) {
			return nil, fmt.Errorf("%s holds a value that is not a finite number", name)
		}
		tensors[name], position = values, to
	}
	return tensors, nil
}

func readHeader(r io.Reader) (entries map[string]entry, err error) {
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	if length > maxHeader {
		return nil, errors.New("not a safetensors file")
	}
	header, err := io.ReadAll(io.LimitReader(r, int64(length)))
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(header, &entries) != nil {
		return nil, errors.New("not a safetensors file, or cut short")
	}
	return entries, nil
}

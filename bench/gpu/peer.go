//go:build cuda

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// peerJob gives the peer the network as we read it, so that it needs nothing but PyTorch.
type peerJob struct {
	Layers   []peerLayer
	Features nn.Tensor
	Dims     [3]int // z, y, x
	Margins  [3]int // that unpadded layers take from each side
	Codebook [][]float32
	Repeats  int
}

type peerLayer struct {
	Kind   string
	Inputs []nn.Tensor
	Op     any
}

type peerResult struct {
	Seconds float64
	Mode    string
	Same    float64 // the share of its codes that equal ours
}

func runPeer(model *config.Model, v *volume.Volume, ours *pipeline.Result) (result peerResult, err error) {
	net, err := onnx.Read(model.NetworkFiles())
	if err != nil {
		return result, err
	}
	job := peerJob{Features: net.Features, Dims: [3]int{v.Dims[2], v.Dims[1], v.Dims[0]}, Codebook: ours.Analysis.Codebook, Repeats: *repeats}
	for axis := range job.Margins {
		const probe = 1024
		sizes, _ := net.Sizes(axis, probe)
		job.Margins[axis] = (probe - sizes[net.Features]) / 2
	}
	for _, layer := range net.Layers {
		kind, op := describe(layer.Op)
		if conv, ok := layer.Op.(*nn.Conv); ok && layer.Inputs[0] != nn.Input {
			op = inflated(*conv, net.Layer(layer.Inputs[0]).Op)
		}
		job.Layers = append(job.Layers, peerLayer{kind, layer.Inputs, op})
	}
	description, err := json.Marshal(job)
	if err != nil {
		return result, err
	}

	dir, err := os.MkdirTemp("", "voxroom-peer-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, data := range map[string][]byte{"job.json": description, "volume.raw": v.Data, "codes.raw": ours.Codes} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return result, err
		}
	}
	command := exec.Command(*python, *peer, dir)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return result, fmt.Errorf("the peer: %w", err)
	}
	return result, json.Unmarshal(output, &result)
}

// boxAlongZ recognises the sum that [nn.Network.Separated] takes out of an inflated kernel.
func boxAlongZ(op nn.Op) (nn.Sweep, bool) {
	window, ok := op.(*nn.Window)
	if !ok || window.Max || window.Axes[nn.Y] != nn.Unit || window.Axes[nn.X] != nn.Unit {
		return nn.Sweep{}, false
	}
	sweep, ok := window.Axes[nn.Z].(nn.Sweep)
	return sweep, ok
}

// inflated puts that sum back, so that the peer runs the convolution that is in the file.
func inflated(conv nn.Conv, before nn.Op) nn.Conv {
	if sweep, ok := boxAlongZ(before); ok {
		conv.Axes[nn.Z], conv.Weights = sweep, slices.Repeat(conv.Weights, sweep.Taps)
	}
	return conv
}

// describe names an op as the peer knows it. The peer refuses a kind that it does not know.
func describe(op nn.Op) (kind string, fields any) {
	if _, ok := boxAlongZ(op); ok {
		return "identity", nil
	}
	switch op := op.(type) {
	case *nn.Conv:
		return "conv", op
	case *nn.Concat:
		return "concat", nil
	case *nn.Window:
		resize, resizing := op.Axes[nn.X].(nn.Resize)
		_, pooling := op.Axes[nn.X].(nn.Pool)
		var factors [3]float64
		for axis, along := range op.Axes {
			inputs, outputs := along.Step()
			factors[axis] = float64(outputs) / float64(inputs)
		}
		switch {
		case resizing && resize.Nearest != nil:
			return "nearest", factors
		case resizing:
			return "linear", factors
		case pooling && op.Max:
			return "max", op
		case pooling:
			return "mean", op
		}
	}
	return fmt.Sprintf("%T", op), nil
}

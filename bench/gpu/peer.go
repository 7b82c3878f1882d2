//go:build cuda

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"voxroom/config"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

type peerJob struct {
	Network  string // the JSON file that bench/features/networks.py writes beside the ONNX file
	Dims     [3]int // z, y, x
	Codebook [][]float32
	Repeats  int
}

type peerResult struct {
	Seconds float64
	Mode    string
	Same    float64 // the share of its codes that equal ours
}

func runPeer(model *config.Model, v *volume.Volume, ours *pipeline.Result) (result peerResult, err error) {
	description, err := json.Marshal(peerJob{
		Network: strings.TrimSuffix(model.Network, ".onnx") + ".json", Dims: [3]int{v.Dims[2], v.Dims[1], v.Dims[0]},
		Codebook: ours.Analysis.Codebook, Repeats: *repeats,
	})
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

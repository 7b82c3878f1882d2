//go:build cuda

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

type peerJob struct {
	Network  string
	Dims     [3]int // z, y, x
	Codebook [][]float32
	Repeats  int
}

type peerResult struct {
	Seconds float64
	Mode    string
	Same    float64 // the share of its codes that equal ours
}

// runPeer has PyTorch do the work of every row.
func runPeer(rows []*row) (err error) {
	root, err := os.MkdirTemp("", "voxroom-peer-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	command := exec.Command(*python, *peer)
	command.Stderr = os.Stderr
	for i, r := range rows {
		dir := filepath.Join(root, strconv.Itoa(i))
		if err := writeJob(dir, r); err != nil {
			return err
		}
		command.Args = append(command.Args, dir)
	}
	if err := command.Run(); err != nil {
		return fmt.Errorf("the peer: %w", err)
	}
	for i, r := range rows {
		result, err := os.ReadFile(filepath.Join(root, strconv.Itoa(i), "result.json"))
		if err := errors.Join(err, json.Unmarshal(result, &r.peer)); err != nil {
			return err
		}
	}
	return nil
}

func writeJob(dir string, r *row) error {
	dims := r.volume.Dims
	job, err := json.Marshal(peerJob{r.model.Network, [3]int{dims[2], dims[1], dims[0]}, r.result.Analysis.Codebook, *repeats})
	err = errors.Join(err, os.Mkdir(dir, 0o700))
	for name, data := range map[string][]byte{"job.json": job, "volume.raw": r.volume.Data, "codes.raw": r.result.Codes} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return err
}

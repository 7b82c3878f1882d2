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

type peerReport struct {
	Version string
	Peaks   *peaks
	Results []*peerResult
}

// runPeer has PyTorch do the work of every row.
func runPeer(rows []*row) (report peerReport, err error) {
	root, err := os.MkdirTemp("", "voxroom-peer-")
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	command := exec.Command(*python, *script)
	command.Stderr = os.Stderr
	for i, r := range rows {
		dir := filepath.Join(root, strconv.Itoa(i))
		if err := writeJob(dir, r); err != nil {
			return report, err
		}
		command.Args = append(command.Args, dir)
	}
	output, err := command.Output()
	if err != nil {
		return report, fmt.Errorf("the peer: %w", err)
	}
	err = json.Unmarshal(output, &report)
	for i, result := range report.Results {
		rows[i].peer = result
	}
	return report, err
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

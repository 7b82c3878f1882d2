package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"voxroom/internal/api"
	"voxroom/viewer"
)

// labelReader has the voxroom beside this program read label files, as the viewer parses none.
func labelReader(socket string) viewer.LabelReader {
	return func(ctx context.Context, on api.VolumeRef, files []string, trust bool) (labels api.Labels, err error) {
		self, err := os.Executable()
		if err != nil {
			return labels, err
		}
		args := []string{"labels", "--dry-run", "--json", "--socket=" + socket, fmt.Sprint("--volume=", on.Index+1), fmt.Sprint("--trust=", trust), "--", on.Series}
		output, err := exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), "voxroom"), append(args, files...)...).Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
			return labels, errors.New(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "voxroom: "))
		} else if err != nil {
			return labels, err
		}
		err = json.Unmarshal(output, &labels)
		return labels, err
	}
}

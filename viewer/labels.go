package viewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/structure"
)

// LabelReader returns the structures in label files, placed on a volume. It parses them in another process.
type LabelReader func(ctx context.Context, on api.VolumeRef, files []string, trust bool) (api.Labels, error)

// LabelsBy has a voxroom executable read label files, as the viewer parses none.
func LabelsBy(voxroom, socket string) LabelReader {
	return func(ctx context.Context, on api.VolumeRef, files []string, trust bool) (labels api.Labels, err error) {
		args := []string{"labels", "--dry-run", "--json", "--socket=" + socket, fmt.Sprint("--volume=", on.Index+1), fmt.Sprint("--trust=", trust), "--", on.Series}
		output, err := exec.CommandContext(ctx, voxroom, append(args, files...)...).Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
			return labels, errors.New(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "voxroom: "))
		} else if err != nil {
			return labels, err
		}
		err = json.Unmarshal(output, &labels)
		return labels, err
	}
}

// LabelImport is the reading of label files.
type LabelImport struct {
	Files []string
	Done  bool
	// Refusal says why nothing was imported. If Doubtful, the user may vouch for the files.
	Refusal  error
	Doubtful bool
}

// ImportLabels keeps the labels in files as structures of the volume that is shown, as one step to undo.
func (l *KeptList) ImportLabels(files []string, trust bool) *LabelImport {
	job, s := &LabelImport{Files: files}, l.r.session
	on := api.VolumeRef{Series: l.series, Revision: l.revision, Index: l.r.Index}
	s.work(l.series, func() func() {
		labels, err := s.options.ReadLabels(s.ctx, on, files, trust)
		var found []Found
		for _, label := range labels.Structures {
			f := Found{Name: label.Name, Mask: new(structure.Mask), Method: label.Method, Review: label.Review, Look: explore.Look{Colour: explore.ColourOf(label.Colour)}}
			if found, err = append(found, f), errors.Join(err, f.Mask.UnmarshalBinary(label.Mask)); label.Ref() != on {
				err = errors.New("the series has new images: load them first")
			}
		}
		return func() {
			if job.Done = true; err != nil {
				reason, doubtful := strings.CutSuffix(err.Error(), api.TrustHint)
				job.Refusal, job.Doubtful = errors.New(reason), doubtful
				return
			}
			if len(found) > 0 {
				l.Add(on.Index, found...)
			}
			if n := len(labels.Warnings); n > 0 {
				s.notify(Plural(len(found), "structure")+" imported, with "+Plural(n, "warning"), errors.New(strings.Join(labels.Warnings[:min(n, 3)], "; ")))
			}
		}
	})
	return job
}

package read

import (
	"context"
	"errors"
	"fmt"

	"voxroom/ingest"
)

// Only is [Reader.Walk] for a path that must hold just one wanted series, and no damaged file. It
// returns the files that were skipped.
func (r Reader) Only(ctx context.Context, path string, wanted func(Series) bool, visit func(Series) error) (skipped []ingest.Problem, err error) {
	source := ""
	problems, err := r.Walk(ctx, []string{path}, func(series Series) error {
		switch {
		case !wanted(series):
			return nil
		case source != "":
			return fmt.Errorf("it holds several series, among them %q and %q: name the file or folder of one", source, series.Source)
		}
		source = series.Source
		return visit(series)
	})
	if err == nil && source == "" {
		err = errors.New("it holds no 3D volume to work on")
	}
	for _, p := range problems {
		if p.Status == ingest.Skipped && source != "" {
			skipped = append(skipped, p)
		} else {
			err = errors.Join(err, fmt.Errorf("%q: %s", p.String(), p.Reason))
		}
	}
	return skipped, err
}

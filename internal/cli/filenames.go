package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"voxroom/ingest"
	"voxroom/internal/export"
	"voxroom/internal/job/read"
)

// seriesName names no patient. For DICOM it starts with the study's key, which keeps patients apart.
func seriesName(s read.Series) string {
	first := s.Entries[0]
	id := first.Identity
	name := strings.NewReplacer(".nii", "", ".gz", "", ".hdf5", "", ".h5", "", ".mnc", "").Replace(id.Description)
	if first.Format == ingest.DICOM {
		// The description is free text, in which staff do type names.
		name = strings.Join([]string{first.Study[:8], id.Modality, id.SeriesNumber}, " ")
	}
	if name = export.SafeName(name); name == "" {
		name = "volume"
	}
	if s.Incomplete {
		name += "_incomplete"
	}
	return name
}

// freeBase returns base, or a numbered variant, such that no file has that name with any of the suffixes.
func freeBase(base string, suffixes ...string) (string, error) {
	for n, name := 2, base; ; n, name = n+1, fmt.Sprintf("%s-%d", base, n) {
		free := true
		for _, suffix := range suffixes {
			if _, err := os.Lstat(name + suffix); err == nil {
				free = false
			} else if !errors.Is(err, fs.ErrNotExist) {
				return "", err
			}
		}
		if free {
			return name, nil
		}
	}
}

// replacesInput reports whether a file exists, and is one of the paths or lies under one.
func replacesInput(file string, paths []string) bool {
	file, err := filepath.EvalSymlinks(file)
	if err == nil {
		file, err = filepath.Abs(file)
	}
	for ; err == nil; file = filepath.Dir(file) {
		if slices.ContainsFunc(paths, func(path string) bool { return sameFile(file, path) }) {
			return true
		}
		if file == filepath.Dir(file) {
			break
		}
	}
	return false
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

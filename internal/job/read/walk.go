package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"voxroom/ingest"
	"voxroom/ingest/input"
)

// maxFiles bounds one walk, whose entries are all in memory at once.
const maxFiles = 1_000_000

// Series is one assembled series of a walk. It has at least one volume, which may be Flat.
type Series struct {
	// Source is the file, "file:/dataset", or for DICOM of several files the folder of the first.
	Source  string
	Entries []ingest.Entry
	Assembled
}

// Walk assembles each series under the paths, files or folders, and calls visit, after which the
// series' volume files are removed. It returns the files left out; see [Failed]. Paths in what it
// gives are absolute. A command has one user, so one worker serves the whole walk, and none is
// started until a file needs a C library.
func (r Reader) Walk(ctx context.Context, paths []string, visit func(Series) error) ([]ingest.Problem, error) {
	tree := tree{seen: map[string]bool{}}
	if r.NIfTI {
		tree.exclude, _ = filepath.Abs(r.Scratch) // fails only with the paths' own, below
	}
	for _, path := range paths {
		if err := tree.addRoot(path); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp(r.Scratch, ".voxroom-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	w := r.newWorker(tree.roots, dir)
	defer w.close()
	w.here = new(server)
	entries, err := w.index(ctx, tree.files, dir)
	if err != nil {
		return nil, err
	}
	problems := tree.problems
	for _, group := range ingest.Group(entries) {
		assembled, err := w.assemble(ctx, group, dir)
		if err != nil {
			return problems, err
		}
		for _, p := range assembled.Problems {
			if dataset := group[0].Dataset; dataset != "" {
				p.Reason = fmt.Sprintf("data set %q: %s", dataset, p.Reason)
			}
			problems = append(problems, p)
		}
		if len(assembled.Volumes) > 0 {
			if err := errors.Join(visit(Series{source(group), group, assembled}), empty(dir)); err != nil {
				return problems, err
			}
		}
	}
	return problems, nil
}

// Failed returns an error if any of the files was damaged or refused, and not merely skipped.
func Failed(problems []ingest.Problem) error {
	for _, p := range problems {
		if p.Status != ingest.Skipped {
			return errors.New("some files could not be read")
		}
	}
	return nil
}

func source(entries []ingest.Entry) string {
	switch first := entries[0]; {
	case first.Dataset != "":
		return first.String() + ":" + string(first.Dataset)
	case first.Format == ingest.DICOM && len(entries) > 1:
		return first.Folder()
	default:
		return first.String()
	}
}

// tree lists the files under some paths, each once, following symbolic links.
type tree struct {
	exclude  string   // the output folder, unless it is asked for
	roots    []string // all files lie under these
	files    []string
	problems []ingest.Problem
	seen     map[string]bool // files by path, folders by real path
}

func (t *tree) addRoot(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	t.roots = append(t.roots, path)
	return t.add(path, info.IsDir())
}

func (t *tree) add(path string, folder bool) error {
	identity := path
	if folder {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			identity = real
		}
	}
	if t.seen[identity] {
		return nil
	}
	t.seen[identity] = true
	if !folder {
		if t.files = append(t.files, path); len(t.files) > maxFiles {
			return errors.New("there are more than a million files: give fewer at a time")
		}
		return nil
	}
	children, err := os.ReadDir(path)
	t.note(path, err)
	for _, child := range children {
		path := filepath.Join(path, child.Name())
		switch {
		case path == t.exclude || strings.HasPrefix(child.Name(), ".voxroom-"):
		case child.Type() != fs.ModeSymlink:
			if err := t.add(path, child.IsDir()); err != nil {
				return err
			}
		default:
			t.note(path, t.addRoot(path))
		}
	}
	return nil
}

func (t *tree) note(path string, err error) {
	if err != nil {
		t.problems = append(t.problems, input.Blame(input.File{Path: input.Path(path)}, err))
	}
}

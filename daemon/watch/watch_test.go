package watch

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// mirror holds what a watcher says that its folder holds.
type mirror struct {
	sync.Mutex
	root    string
	files   map[ID]File
	reports int
	trouble Trouble
}

func watchFolder(t *testing.T, root string, withoutEvents bool, known ...File) *mirror {
	t.Helper()
	m := &mirror{root: root, files: map[ID]File{}}
	w := &Watcher{Root: root, Known: map[int64]map[int64]Stamp{}, withoutEvents: withoutEvents}
	w.Exclude, _ = os.Stat(filepath.Join(root, "store"))
	for _, file := range known {
		m.files[file.ID()] = file
		w.report(file)
	}
	w.changes = Changes{}
	w.OnChanges = func(c Changes) {
		m.Lock()
		defer m.Unlock()
		for _, id := range c.Gone {
			delete(m.files, id)
		}
		for _, file := range c.Found {
			m.files[file.ID()] = file
			m.reports++
		}
	}
	w.OnTrouble = func(trouble Trouble) {
		m.Lock()
		defer m.Unlock()
		m.trouble = trouble
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait() })
	return m
}

func (m *mirror) describe() string {
	m.Lock()
	defer m.Unlock()
	if m.trouble.Unreadable != nil {
		return "unreadable"
	}
	var names []string
	for _, file := range m.files {
		name := strings.TrimPrefix(file.Path, m.root+"/")
		if file.Obstacle != "" {
			name += "!"
		} else if !file.Unchanged() {
			name += "?"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (m *mirror) await(t *testing.T, want string) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); m.describe() != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the watcher has %q, want %q", m.describe(), want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, root, name, text string) {
	t.Helper()
	path := filepath.Join(root, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestFollowsAFolder(t *testing.T) {
	t.Parallel()
	for name, withoutEvents := range map[string]bool{"local": false, "share": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := filepath.Join(t.TempDir(), "drop")
			write(t, root, "old", "1")
			write(t, root, "store/database", "1")
			m := watchFolder(t, root, withoutEvents)
			m.await(t, "old")

			for _, name := range []string{"a/b/c/deep", ".partial", "store/array", "../outside/secret"} {
				write(t, root, name, "1")
			}
			must(t, os.Symlink("../outside", filepath.Join(root, "link")))
			must(t, syscall.Mkfifo(filepath.Join(root, "pipe"), 0o600))
			m.await(t, "a/b/c/deep link! old pipe!")

			must(t, os.Rename(filepath.Join(root, "a"), filepath.Join(root, "z")))
			write(t, root, "z/b/c/later", "1")
			write(t, root, "old", "rewritten")
			must(t, os.Remove(filepath.Join(root, "pipe")))
			m.await(t, "link! old z/b/c/deep z/b/c/later")

			must(t, os.Rename(root, root+"-away"))
			m.await(t, "unreadable")
			write(t, root+"-away", "meanwhile", "1")
			must(t, os.Rename(root+"-away", root))
			m.await(t, "link! meanwhile old z/b/c/deep z/b/c/later")
		})
	}
}

func TestReportsOnlyWhatChangedWhileStopped(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	for _, name := range []string{"kept", "changed", "removed/file"} {
		write(t, root, name, "1")
	}
	var known []File
	t.Run("before", func(t *testing.T) {
		m := watchFolder(t, root, false)
		m.await(t, "changed kept removed/file")
		known = slices.Collect(maps.Values(m.files))
	})
	write(t, root, "changed", "22")
	must(t, os.RemoveAll(filepath.Join(root, "removed")))
	m := watchFolder(t, root, false, known...)
	m.await(t, "changed kept")
	if m.reports != 1 {
		t.Errorf("%d files were reported, want 1", m.reports)
	}
}

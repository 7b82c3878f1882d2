// Package library keeps the daemon's models and its classifier, and says how each series is to be analysed.
//
// Analyses never run from the admin's files, but from a copy in the store that has passed its checks.
// A mistake in those files thus leaves the last good set at work, also after a restart.
package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"

	"voxroom/config"
	"voxroom/daemon/health"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/child"
	"voxroom/internal/volume"
)

const (
	// lookInterval is how often the models folder is looked at, besides before each analysis.
	lookInterval = 2 * time.Second
	// retryInterval is how long files that failed are left alone. The fault may have been the machine's.
	retryInterval = time.Minute
	// currentLink names the copy in use.
	currentLink = "current"
)

// Library may be used from any goroutine.
type Library struct {
	store   *store.Store
	board   *health.Board
	current atomic.Pointer[set]
	taught  taught

	refreshing sync.Mutex
	stamp      string // of the files last tried
	tried      time.Time
	fault      error
}

// set is some models, with their hashes by name.
type set struct {
	*config.Models
	hashes map[string]string
}

func loadSet(dir string) (_ *set, err error) {
	s := &set{hashes: map[string]string{}}
	if s.Models, err = config.LoadModels(dir); err != nil {
		return nil, err
	}
	for _, m := range s.All() {
		if s.hashes[m.Name], err = m.Hash(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Open returns a library with the last good set of models, which at first is the built-in one.
func Open(st *store.Store, board *health.Board) (*Library, error) {
	l := &Library{store: st, board: board}
	if err := os.MkdirAll(st.ModelsFolder(), 0o700); err != nil {
		return nil, err
	}
	dir, _ := filepath.EvalSymlinks(filepath.Join(st.ModelsFolder(), currentLink)) // "" if there is none
	last, err := loadSet(dir)
	if err != nil {
		slog.Warn("the last good set of models cannot be read, so the built-in ones stand in", "error", err)
		last, err = loadSet("")
	}
	l.current.Store(last)
	return l, err
}

// Follow takes in changes to the folder that dir gives, until the context ends.
func (l *Library) Follow(ctx context.Context, dir func() string) {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	for {
		l.Refresh(ctx, dir())
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Refresh puts a folder's models to use if they have changed and are all sound. If not, the status says why.
func (l *Library) Refresh(ctx context.Context, dir string) {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	models, err := config.LoadModels(dir)
	if err == nil {
		if stamp := stampOf(models); stamp != l.stamp || l.fault != nil && time.Since(l.tried) > retryInterval {
			fault := l.adopt(ctx, dir)
			if ctx.Err() != nil {
				return
			}
			l.stamp, l.fault, l.tried = stamp, fault, time.Now()
		}
		err = l.fault
	}
	l.board.Track("", api.Problem{
		Code: "models", Text: "the last good set of models stays in use, as the new one is faulty",
		Remedy: "mend or remove the file, which 'voxroom config check' tries too; the change then applies by itself",
	}, err)
}

// stampOf changes whenever a file does in the folder of the models or in that of a network.
func stampOf(models *config.Models) string {
	folders := map[string]bool{models.Dir: true}
	for _, m := range models.All() {
		if network := m.NetworkPath(); network != "" {
			folders[filepath.Dir(network)] = true
		}
	}
	stamp := new(strings.Builder)
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		files, err := os.ReadDir(folder)
		fmt.Fprintln(stamp, folder, err)
		for _, file := range files {
			if info, err := os.Stat(filepath.Join(folder, file.Name())); err == nil {
				fmt.Fprintln(stamp, file.Name(), info.Size(), info.Mode(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp.String()
}

// adopt copies a folder's models, tries those that are new, and puts the copy to use.
func (l *Library) adopt(ctx context.Context, dir string) error {
	last := l.current.Load()
	next, err := loadSet(dir)
	if err != nil {
		return err
	}
	describes := func(a, b *config.Model) bool { return a.Description == b.Description && a.BuiltIn == b.BuiltIn }
	if maps.Equal(next.hashes, last.hashes) && slices.EqualFunc(next.All(), last.All(), describes) {
		return l.store.RecordModels(last.hashes)
	}
	root := l.store.ModelsFolder()
	defer func() { l.removeCopiesBut(last.Dir, l.current.Load().Dir) }() // a job may be loading the last
	folder := filepath.Join(root, api.NewID())
	if err := cmp.Or(os.Mkdir(folder, 0o700), next.CopyTo(folder, writeSynced)); err != nil {
		return err
	}
	copied, err := loadSet(folder)
	if err != nil {
		return err
	}
	untried := slices.DeleteFunc(next.All(), func(m *config.Model) bool { return m.BuiltIn || copied.hashes[m.Name] == last.hashes[m.Name] })
	if err := analyser.DryRun(ctx, folder, untried, &child.Access{Read: []string{folder}}); err != nil {
		return err
	}
	if err := l.store.RecordModels(copied.hashes); err != nil {
		return err
	}
	if err := errors.Join(renameio.Symlink(filepath.Base(folder), filepath.Join(root, currentLink)), volume.SyncFolder(root)); err != nil {
		return err
	}
	l.current.Store(copied)
	slog.Info("the models have changed; 'voxroom reanalyse' brings earlier analyses up to date")
	return nil
}

func writeSynced(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return cmp.Or(renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)), volume.SyncFolder(dir))
}

func (l *Library) removeCopiesBut(kept ...string) {
	entries, _ := os.ReadDir(l.store.ModelsFolder()) // what stays now goes with the next change
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink && !slices.ContainsFunc(kept, func(dir string) bool { return filepath.Base(dir) == entry.Name() }) {
			_ = os.RemoveAll(filepath.Join(l.store.ModelsFolder(), entry.Name()))
		}
	}
}

// Catalogue returns the types and the models in use.
func (l *Library) Catalogue() api.Catalogue { return l.current.Load().catalogue() }

// CatalogueOf returns the types and the models that a daemon would have with a folder.
func CatalogueOf(dir string) (api.Catalogue, error) {
	s, err := loadSet(dir)
	if err != nil {
		return api.Catalogue{}, err
	}
	return s.catalogue(), nil
}

func (s *set) catalogue() api.Catalogue {
	c := api.Catalogue{Types: s.Types()}
	for _, m := range s.All() {
		c.Models = append(c.Models, api.Model{
			Name: m.Name, Description: m.Description, Types: append([]string{}, s.Served(m)...), Channels: m.ChannelNames(),
			Network: filepath.Base(m.Network), BuiltIn: m.BuiltIn, Research: m.Research, Hash: s.hashes[m.Name],
		})
	}
	return c
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"voxroom/internal/volume"
)

// Settings is what voxroom.toml says, with defaults for the rest. Its paths are absolute, except
// a socket's from the command line: made absolute, that could pass Linux's limit on its length.
type Settings struct {
	File string `toml:"-"` // empty if there is none

	State         string  `toml:"state"`
	Socket        string  `toml:"socket"` // empty means the default
	Models        string  `toml:"models"` // see ModelsDir
	SettleSeconds float64 `toml:"settle_seconds"`
	Backend       string  `toml:"backend"`      // "auto" or "cpu"
	Threads       int     `toml:"threads"`      // of an analysis; 0 means all cores
	MemoryGB      float64 `toml:"memory_gb"`    // for all jobs together; 0 means half of the machine's
	HungSeconds   float64 `toml:"hung_seconds"` // that a worker may go without progress; 0 means each kind's default
	Drops         []Drop  `toml:"drop"`
	Access        Access  `toml:"access"`
	Keep          Keep    `toml:"keep"`
	PACS          PACS    `toml:"pacs"`

	defaultModels string
	source        *document // nil if there is no file
}

// Drop is a watched folder.
type Drop struct {
	Path string `toml:"path"`
	// RemoveAfterHours, unless 0, is how long after a series' last file its files are removed.
	RemoveAfterHours float64   `toml:"remove_after_hours"`
	HDF5             HDF5Hints `toml:"hdf5"`
}

// HDF5Hints supplies what a drop folder's HDF5 files leave out.
type HDF5Hints struct {
	Dataset string    `toml:"dataset"`
	Spacing []float64 `toml:"spacing_mm"` // along x, y and z
	Axes    string    `toml:"axes"`       // slowest first
}

// Access names the Unix groups that may use the daemon. Empty means the default, if it exists.
type Access struct {
	Readers string `toml:"readers"`
	Admins  string `toml:"admins"`
	// Teachers, with the admins, are those whose choices of type teach the classifier. Empty means all readers.
	Teachers string `toml:"teachers"`
}

// Keep says what the store may forget. 0 means no limit.
type Keep struct {
	MaxDays    float64  `toml:"max_days"`
	MaxGB      float64  `toml:"max_gb"`
	ReserveGB  *float64 `toml:"reserve_gb"` // nil means the default, which depends on the disk
	RecentDays float64  `toml:"recent_days"`
}

// maxNumber keeps any setting within what a time.Duration or a count of bytes can hold.
const maxNumber = 100_000

// Settle returns the quiet period.
func (s *Settings) Settle() time.Duration {
	return time.Duration(s.SettleSeconds * float64(time.Second))
}

// Hung returns how long a worker may go without progress, or 0.
func (s *Settings) Hung() time.Duration { return time.Duration(s.HungSeconds * float64(time.Second)) }

// ModelsDir returns the folder of model files: the one named, else models.d beside the settings
// file while there is one, else "".
func (s *Settings) ModelsDir() string {
	if _, err := os.Stat(s.defaultModels); errors.Is(err, fs.ErrNotExist) {
		return s.Models
	}
	return cmp.Or(s.Models, s.defaultModels)
}

// Equal reports whether two settings say the same, however their files are laid out.
func (s Settings) Equal(other *Settings) bool {
	s.source = other.source
	return reflect.DeepEqual(&s, other)
}

// DeletesLike reports whether the settings have the other's limits on the store, and remove dropped
// files only where and when the other does.
func (s *Settings) DeletesLike(other *Settings) bool {
	return reflect.DeepEqual(s.Keep, other.Keep) && !slices.ContainsFunc(s.Drops, func(drop Drop) bool {
		return drop.RemoveAfterHours > 0 &&
			!slices.ContainsFunc(other.Drops, func(d Drop) bool { return d.Path == drop.Path && d.RemoveAfterHours == drop.RemoveAfterHours })
	})
}

// Mistake describes a fault of a key's value.
func (s *Settings) Mistake(key, format string, args ...any) error {
	return cmp.Or(s.source, new(document)).mistake(key, format, args...)
}

// DropPaths returns the watched folders.
func (s *Settings) DropPaths() (paths []string) {
	for _, drop := range s.Drops {
		paths = append(paths, drop.Path)
	}
	return paths
}

// Overrides are settings from the command line. Empty ones leave the file's.
type Overrides struct {
	Drops         []string
	State, Socket string
	Settle        *time.Duration
}

// LoadSettings reads a settings file or, if file is empty, the user's or system's if there is one.
func LoadSettings(file string, overrides Overrides) (*Settings, error) {
	s := &Settings{SettleSeconds: 5, Backend: "auto", Keep: Keep{RecentDays: 30}}
	configDir, state, drop := defaultPlaces()
	if file == "" && configDir != "" {
		if _, err := os.Stat(filepath.Join(configDir, "voxroom.toml")); !errors.Is(err, fs.ErrNotExist) {
			file = filepath.Join(configDir, "voxroom.toml")
		}
	}
	if file != "" {
		if err := s.read(file); err != nil {
			return nil, err
		}
		configDir = filepath.Dir(s.File)
	}
	if configDir != "" {
		s.defaultModels = filepath.Join(configDir, "models.d")
	}
	if err := s.override(overrides); err != nil {
		return nil, err
	}
	if s.State = cmp.Or(s.State, state); len(s.Drops) == 0 {
		s.Drops = []Drop{{Path: drop}}
	}
	if s.State == "" || s.Drops[0].Path == "" {
		return nil, errors.New("there is no home folder to default to; give --state and --drop")
	}
	return s, s.checkOverlap()
}

func defaultPlaces() (config, state, drop string) {
	if os.Geteuid() == 0 {
		return "/etc/voxroom", "/var/lib/voxroom", "/var/spool/voxroom/drop"
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", "", ""
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "voxroom"),
		filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "voxroom"),
		filepath.Join(home, "voxroom-drop")
}

func (s *Settings) read(file string) (err error) {
	if s.File, err = filepath.Abs(file); err != nil {
		return err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("settings: %w", err)
	}
	d, err := decodeDocument(file, data, s)
	if err != nil {
		return err
	}
	s.source = d
	place := func(key string, path *string) {
		d.require(!strings.HasPrefix(*path, "~"), key, "~ is not expanded; write the whole path")
		if filepath.IsAbs(*path) {
			*path = filepath.Clean(*path)
		} else if *path != "" {
			*path = filepath.Join(filepath.Dir(s.File), *path)
		}
	}
	amount := func(key string, value float64) {
		d.require(value >= 0 && value <= maxNumber, key, "%v is out of range; write a number from 0 to %d", value, maxNumber)
	}
	place("state", &s.State)
	place("socket", &s.Socket)
	place("models", &s.Models)
	place("pacs.outbox", &s.PACS.Outbox)
	s.PACS.check(d)
	amount("settle_seconds", s.SettleSeconds)
	amount("hung_seconds", s.HungSeconds)
	amount("threads", float64(s.Threads))
	amount("memory_gb", s.MemoryGB)
	amount("keep.max_days", s.Keep.MaxDays)
	amount("keep.max_gb", s.Keep.MaxGB)
	amount("keep.recent_days", s.Keep.RecentDays)
	if s.Keep.ReserveGB != nil {
		amount("keep.reserve_gb", *s.Keep.ReserveGB)
	}
	d.require(s.Backend == "auto" || s.Backend == "cpu", "backend", `write "auto" to use a GPU where there is one, or "cpu"`)
	for i := range s.Drops {
		drop, key := &s.Drops[i], fmt.Sprintf("drop.%d.", i+1)
		d.require(drop.Path != "", key+"path", `missing; write path = "/the/folder"`)
		place(key+"path", &drop.Path)
		amount(key+"remove_after_hours", drop.RemoveAfterHours)
		drop.HDF5.check(d, key+"hdf5.")
	}
	return d.err()
}

var axisLetters = regexp.MustCompile(`^[tczyx]*$`)

func (h *HDF5Hints) check(d *document, key string) {
	h.Axes = strings.ToLower(h.Axes)
	field, remedy := h.Fault()
	d.require(field == "", key+field, "%s", remedy)
}

// Fault returns the key of a hint that no file could follow, and what to write there, or "".
func (h HDF5Hints) Fault() (key, remedy string) {
	if h.Spacing != nil && (len(h.Spacing) != 3 || slices.ContainsFunc(h.Spacing, func(mm float64) bool { return !(mm > 0 && volume.Finite(mm)) })) {
		return "spacing_mm", "write a voxel's size along x, y and z, such as [0.5, 0.5, 2]"
	}
	axes := strings.ToLower(h.Axes)
	complete := strings.Contains(axes, "x") && strings.Contains(axes, "y") && strings.Contains(axes, "z")
	if axes != "" && (!axisLetters.MatchString(axes) || !complete || !distinct(strings.Split(axes, ""))) {
		return "axes", `name the stored axes, slowest first: each of z, y and x, and t and c if the files have them, such as "tzyx"`
	}
	return "", ""
}

func (s *Settings) override(o Overrides) error {
	var errs []error
	absolute := func(path string) string {
		if path == "" {
			return ""
		}
		path, err := filepath.Abs(path)
		errs = append(errs, err)
		return path
	}
	s.State, s.Socket = cmp.Or(absolute(o.State), s.State), cmp.Or(o.Socket, s.Socket)
	if o.Settle != nil {
		s.SettleSeconds = o.Settle.Seconds()
	}
	if len(o.Drops) > 0 {
		listed := s.Drops
		s.Drops = nil
		for _, path := range o.Drops {
			drop := Drop{Path: absolute(path)}
			if i := slices.IndexFunc(listed, func(d Drop) bool { return d.Path == drop.Path }); i >= 0 {
				drop = listed[i]
			}
			s.Drops = append(s.Drops, drop)
		}
	}
	return errors.Join(errs...)
}

// checkOverlap refuses drop folders that would report the same file twice.
func (s *Settings) checkOverlap() error {
	for i, a := range s.Drops {
		for j, b := range s.Drops {
			if inside, err := filepath.Rel(a.Path, b.Path); i != j && err == nil && filepath.IsLocal(inside) {
				return s.Mistake(fmt.Sprintf("drop.%d.path", j+1), "the drop folder %s is part of %s; name only one of them", b.Path, a.Path)
			}
		}
	}
	return nil
}

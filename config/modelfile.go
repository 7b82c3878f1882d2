package config

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"voxroom/internal/volume"
)

const (
	modelExtension = ".toml"
	maxFileBytes   = 1 << 20
	maxSpacing     = 1.5 // mm; coarser loses thin bone and small lesions
	maxClasses     = 256 // a voxel's class is one byte
)

// LoadModelFile reads one model file, and checks that its types and its network exist.
func LoadModelFile(path string) (*Model, error) { return builtIn().loadFile(path) }

// loadFile reads a model file that may use the set's types.
func (s *Models) loadFile(path string) (*Model, error) {
	m, err := readModel(path)
	if err != nil {
		return nil, err
	}
	m.checkTypes(slices.Concat(s.Types(), m.NewTypes))
	if err := m.source.err(); err != nil {
		return nil, err
	}
	return m, nil
}

// readModel is decodeModel for a file on disk, whose network it looks for too.
func readModel(path string) (*Model, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return nil, &Mistake{File: path, Remedy: "a model file is plain text of under a megabyte; rename this or move it away"}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("model file: %w", err)
	}
	m, err := decodeModel(path, data)
	if err != nil || m.Network == "" {
		return m, err
	}
	networks, _ := fs.Glob(builtInFiles, "*.onnx") // the pattern is sound
	info, err := fs.Stat(m.NetworkFiles())
	m.source.require(err == nil && info.Mode().IsRegular(), "network", "cannot open %q; name an ONNX file by its path from this file's folder, or one of %s",
		m.Network, builtInPrefix+strings.ReplaceAll(strings.Join(networks, ", "+builtInPrefix), ".onnx", ""))
	return m, nil
}

// checkTypes catches a misspelt type.
func (m *Model) checkTypes(known []string) {
	check := func(key string, names []string) {
		for _, name := range names {
			m.source.require(slices.Contains(known, name), key, "no type is called %q; %sthe types are %s, and those under new_types",
				name, Suggest(name, known), strings.Join(known, ", "))
		}
	}
	check("types", m.Types)
	for i, c := range m.Channels {
		check(fmt.Sprintf("channels.%d.types", i+1), c.Types)
	}
}

func (m *Model) keyOfType(name string) string {
	if slices.Contains(m.NewTypes, name) {
		return "new_types"
	}
	return "types"
}

var typeName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

// decodeModel fails on a file that cannot be decoded, and leaves wrong values in the model's source.
func decodeModel(path string, data []byte) (*Model, error) {
	m := blankModel(path)
	d, err := decodeDocument(path, data, &m)
	if err != nil {
		return nil, err
	}
	d.require(m.Network != "", "network", `missing; write network = "FILE.onnx" or network = "builtin:general"`)
	m.check(d)
	return &m, nil
}

// blankModel is what a file is decoded into. TOML's nan stands for "left out", as no check lets it pass.
func blankModel(path string) Model {
	return Model{
		Name:          strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)),
		Normalisation: Normalisation{Low: math.NaN(), High: math.NaN()},
	}
}

// check covers the keys that a model file shares with a recipe.
func (m *Model) check(d *document) {
	m.source = d
	d.require(m.Spacing >= 0 && m.Spacing <= maxSpacing, "spacing", "%v is out of range; write up to %v (mm), or 0 to keep the scan's own", m.Spacing, maxSpacing)
	m.Normalisation.check(d)
	d.require(len(m.Classes) <= maxClasses, "classes", "there are %d; name at most %d", len(m.Classes), maxClasses)
	d.require(distinct(m.Classes), "classes", "give each class a name of its own")
	for i, w := range m.Windows {
		key := fmt.Sprintf("windows.%d.", i+1)
		d.require(w.Name != "", key+"name", `missing; write name = "Bone", for example`)
		d.require(volume.Finite(w.Center), key+"center", "write the value that is shown mid-grey")
		d.require(w.Width > 0 && volume.Finite(w.Width), key+"width", "write a width above 0")
	}
	for _, name := range m.NewTypes {
		d.require(typeName.MatchString(name), "new_types", `%q will not do; write up to 40 small letters, digits and hyphens, such as "mr-prostate"`, name)
	}
	m.checkInput(d)
	m.checkPresets(d)
	m.Imbalance.check(d, len(m.Classes))
}

func (n *Normalisation) check(d *document) {
	const low, high = "normalisation.low", "normalisation.high"
	switch n.Method {
	case Percentile:
		d.require(n.Low >= 0 && n.Low <= 100, low, "write a percentile from 0 to 100, such as low = 0.5")
		d.require(n.High >= 0 && n.High <= 100, high, "write a percentile from 0 to 100, such as high = 99.5")
		d.require(!(n.High <= 1), high, "percentiles are in per cent; write 99.5, not 0.995")
	case Median:
		d.require(volume.Finite(n.Low), low, "write a multiple of the median, such as low = 0.2")
		d.require(volume.Finite(n.High), high, "write a multiple of the median, such as high = 2")
	case Hounsfield:
		d.require(volume.Finite(n.Low), low, "write a value in HU, such as low = -1000")
		d.require(volume.Finite(n.High), high, "write a value in HU, such as high = 1500")
	case None:
		d.require(math.IsNaN(n.Low) || n.Low == 0, low, `has no effect with method "none"; remove it`)
		d.require(math.IsNaN(n.High) || n.High == 0, high, `has no effect with method "none"; remove it`)
		n.Low, n.High = 0, 0
		return
	default:
		methods := []string{Percentile, Median, Hounsfield, None}
		d.require(false, "normalisation.method", `%q is no method; %sunder [normalisation], write method = "%s"`, n.Method, Suggest(n.Method, methods), strings.Join(methods, `" or "`))
	}
	d.require(!(n.Low >= n.High), high, "%v is not above low; write the larger value here", n.High)
}

func distinct(names []string) bool {
	return !slices.Contains(names, "") && len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

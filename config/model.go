package config

import (
	"embed"
	"io/fs"
	"slices"

	"voxroom/internal/preset"
	"voxroom/internal/volume"
)

//go:embed builtin
var embedded embed.FS

// builtInFiles holds the built-in model files and networks. Sub fails only on a malformed name.
var builtInFiles, _ = fs.Sub(embedded, "builtin")

// builtInPrefix marks a network that ships inside the executable.
const builtInPrefix = "builtin:"

// Model says how to analyse and show the volumes of some types. Encoded as TOML, it is a model file.
type Model struct {
	Name        string `toml:"-"` // its file's name, less ".toml"
	BuiltIn     bool   `toml:"-" json:"-"`
	Description string `toml:"description,omitempty" json:"-"`
	// Types are those that it serves. NewTypes are served too, and need not exist yet.
	Types    []string `toml:"types,omitempty"`
	NewTypes []string `toml:"new_types,omitempty" json:",omitempty"`
	// Network is "builtin:" and a name, or the path of an ONNX file from the model file's folder.
	Network string `toml:"network"`
	// Spacing is the working spacing in mm; 0 keeps the scan's own.
	Spacing       float64       `toml:"spacing"`
	Normalisation Normalisation `toml:"normalisation"`
	// SkipOutside leaves padding and the air around the body unanalysed.
	SkipOutside bool `toml:"skip_outside"`
	// Classes names the network's class logits, in order.
	Classes []string        `toml:"classes,omitempty"`
	Windows []volume.Window `toml:"windows,omitempty"`

	// Channels are the network's inputs, in order. A network of one input needs none.
	Channels []Channel `toml:"channels,omitempty" json:",omitempty"`
	// Requires lists, of Requirements, what the input must be like for the model to run.
	Requires []string `toml:"requires,omitempty" json:",omitempty"`
	// Research marks the classes as research output, which stays hidden until asked for.
	Research   bool               `toml:"research,omitempty" json:",omitzero"`
	View       preset.View        `toml:"view,omitempty" json:",omitzero"`
	Structures []preset.Structure `toml:"structures,omitempty" json:",omitempty"`
	Imbalance  Imbalance          `toml:"imbalance,omitempty" json:",omitzero"`

	source *document
}

// Channel says which series of a study is one of a network's inputs: the only one that meets all
// that is given. Words are those of its series description or file name, in any case.
type Channel struct {
	Name   string   `toml:"name"`
	Types  []string `toml:"types,omitempty"`  // it has one of these types
	Words  []string `toml:"words,omitempty"`  // and one of these words; with no types either, the channel's name
	Unless []string `toml:"unless,omitempty"` // and none of these
}

// What a model may require of its input.
const (
	SkullStripped = "skull-stripped" // each channel is a brain, and blank around it
	CoRegistered  = "co-registered"  // the channels lie on one grid, and the body fills the same voxels in each
)

// Requirements lists what a model may require.
var Requirements = []string{SkullStripped, CoRegistered}

// Normalisation says how real-world values become the network's input.
type Normalisation struct {
	Method string `toml:"method"`
	// Low and High bound the range that is kept: in per cent (0 to 100) for [Percentile], in HU for [Hounsfield],
	// and for [Median] in multiples of the height of the body's median above the background.
	Low  float64 `toml:"low"`
	High float64 `toml:"high"`
}

// The methods of normalisation.
const (
	Percentile = "percentile"
	Median     = "median"
	Hounsfield = "hounsfield"
	None       = "none"
)

// Serves returns the types that the model lists, old and new.
func (m *Model) Serves() []string { return slices.Concat(m.Types, m.NewTypes) }

// Conditional reports whether the model takes only some of the volumes of its types.
func (m *Model) Conditional() bool { return len(m.Channels)+len(m.Requires) > 0 }

// ChannelNames returns the names of the channels, in order.
func (m *Model) ChannelNames() []string {
	names := []string{}
	for _, c := range m.Channels {
		names = append(names, c.Name)
	}
	return names
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// GeneralModel names the model for volumes whose type has none.
const GeneralModel = "general"

// Models is a set of models. Each type has at most one that takes any volume of that type, and any
// number that set conditions.
type Models struct {
	// Dir is the folder of those that are not built in, or "".
	Dir string
	// Overlooked lists its files that would be models, had an editor not added ".txt" to their names.
	Overlooked []string

	byName map[string]*Model
	byType map[string]*Model // those without conditions
}

var builtIn = sync.OnceValue(func() *Models {
	models := &Models{byName: map[string]*Model{}, byType: map[string]*Model{}}
	// The files are compiled in, so a fault here is the programmer's and stops every test.
	names, _ := fs.Glob(builtInFiles, "*"+modelExtension)
	for _, name := range names {
		data, _ := fs.ReadFile(builtInFiles, name)
		m, err := decodeModel(name, data)
		if err == nil {
			err = m.source.err()
		}
		if err != nil {
			panic(err)
		}
		m.BuiltIn = true
		models.add(m)
	}
	return models
})

// LoadModels returns the built-in models and, unless dir is empty, those of the folder's .toml files.
// A file there replaces the built-in model of its name, and takes the types that it lists.
func LoadModels(dir string) (*Models, error) {
	if dir == "" {
		return builtIn(), nil
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("models folder: %w", err)
	}
	models := &Models{Dir: dir, byName: maps.Clone(builtIn().byName), byType: maps.Clone(builtIn().byType)}
	var own []*Model
	var mistakes []error
	for _, file := range files {
		// Editors and macOS leave hidden companions of a file, with the same ending.
		name := strings.ToLower(file.Name())
		if strings.HasPrefix(name, ".") {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if strings.HasSuffix(name, modelExtension+".txt") {
			models.Overlooked = append(models.Overlooked, path)
		} else if filepath.Ext(name) != modelExtension {
			continue
		} else if m, err := readModel(path); err != nil {
			mistakes = append(mistakes, err)
		} else {
			own = append(own, m)
		}
	}
	for _, m := range own {
		if twin := models.byName[m.Name]; twin != nil && !twin.BuiltIn {
			m.source.require(false, "", "%s has the same name; rename one of the two", twin.source.file)
		}
		for _, name := range m.Serves() {
			if rival := models.byType[name]; rival != nil && !rival.BuiltIn && !m.Conditional() {
				m.source.require(false, m.keyOfType(name), "%s serves %q too; remove it from one of the two", rival.source.file, name)
			}
		}
		models.add(m)
	}
	for _, m := range own {
		m.checkTypes(models.Types())
		mistakes = append(mistakes, m.source.err())
	}
	if general := models.byName[GeneralModel]; general.Conditional() {
		mistakes = append(mistakes, general.source.mistake("", "the model of last resort can set no channels or requires; give this file another name"))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return models, nil
}

func (s *Models) add(m *Model) {
	maps.DeleteFunc(s.byType, func(_ string, old *Model) bool { return old.Name == m.Name })
	s.byName[m.Name] = m
	for _, name := range m.Serves() {
		if !m.Conditional() {
			s.byType[name] = m
		}
	}
}

// ForType returns the model that takes any volume of the type, or else the general one.
func (s *Models) ForType(name string) *Model {
	return cmp.Or(s.byType[name], s.byName[GeneralModel])
}

// Conditional returns the models that serve a type if their conditions are met, in the order in which
// to try them: a folder's before the built-in ones, and then those of more channels first.
func (s *Models) Conditional(name string) []*Model {
	models := slices.DeleteFunc(s.All(), func(m *Model) bool { return !m.Conditional() || !slices.Contains(m.Serves(), name) })
	rank := func(m *Model) int {
		if m.BuiltIn {
			return len(m.Channels)
		}
		return maxChannels + 1 + len(m.Channels)
	}
	slices.SortStableFunc(models, func(a, b *Model) int { return rank(b) - rank(a) })
	return models
}

// Named returns the model of that name.
func (s *Models) Named(name string) (*Model, bool) {
	m, ok := s.byName[name]
	return m, ok
}

// Find returns the model that a user means by a name, a model file or a bare ONNX file.
func (s *Models) Find(choice string) (*Model, error) {
	switch extension := filepath.Ext(choice); strings.ToLower(extension) {
	case modelExtension:
		return s.loadFile(choice)
	case ".onnx":
		return &Model{Name: strings.TrimSuffix(filepath.Base(choice), extension), Network: choice, Normalisation: Normalisation{Method: None}}, nil
	}
	if m, ok := s.byName[choice]; ok {
		return m, nil
	}
	return nil, fmt.Errorf("no model is called %q; %sname a .toml or .onnx file, or one of %s", choice, Suggest(choice, s.Names()), strings.Join(s.Names(), ", "))
}

// Names returns the models' names, sorted.
func (s *Models) Names() []string { return slices.Sorted(maps.Keys(s.byName)) }

// All returns the models, by name.
func (s *Models) All() []*Model {
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *Model) int { return cmp.Compare(a.Name, b.Name) })
}

// Types returns the built-in types and those that model files add, sorted.
func (s *Models) Types() []string {
	types := slices.Collect(maps.Keys(builtIn().byType))
	for _, m := range s.byName {
		types = append(types, m.NewTypes...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// Served returns the types for which a model is used or tried.
func (s *Models) Served(m *Model) []string {
	if m.Conditional() {
		return m.Serves()
	}
	return slices.DeleteFunc(s.Types(), func(name string) bool { return s.ForType(name) != m })
}

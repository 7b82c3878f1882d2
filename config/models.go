package config

import (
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

// Models is a set of models in which each type has at most one.
type Models struct {
	byName map[string]*Model
	byType map[string]*Model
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
	models := &Models{byName: maps.Clone(builtIn().byName), byType: maps.Clone(builtIn().byType)}
	claimed := map[string]*Model{}
	var mistakes []error
	for _, file := range files {
		// Editors and macOS leave hidden companions of a file, with the same ending.
		if strings.HasPrefix(file.Name(), ".") || !strings.EqualFold(filepath.Ext(file.Name()), modelExtension) {
			continue
		}
		m, err := LoadModelFile(filepath.Join(dir, file.Name()))
		if err != nil {
			mistakes = append(mistakes, err)
			continue
		}
		for _, name := range m.Types {
			if rival := claimed[name]; rival != nil && rival != m {
				mistakes = append(mistakes, m.source.mistake("types", "%s serves %q too; remove it from one of the two", rival.source.file, name))
			}
			claimed[name] = m
		}
		models.add(m)
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return models, nil
}

func (s *Models) add(m *Model) {
	maps.DeleteFunc(s.byType, func(_ string, old *Model) bool { return old.Name == m.Name })
	s.byName[m.Name] = m
	for _, name := range m.Types {
		s.byType[name] = m
	}
}

// ForType returns the model that serves the type, or else the general one.
func (s *Models) ForType(name string) *Model {
	if m, ok := s.byType[name]; ok {
		return m
	}
	return s.byName[GeneralModel]
}

// Named returns the model of that name.
func (s *Models) Named(name string) (*Model, bool) {
	m, ok := s.byName[name]
	return m, ok
}

// Names returns the models' names, sorted.
func (s *Models) Names() []string { return slices.Sorted(maps.Keys(s.byName)) }

// Types returns the types that some model lists, sorted.
func (s *Models) Types() []string { return slices.Sorted(maps.Keys(s.byType)) }

package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// NetworkFiles returns the folder that holds the ONNX file and any weights beside it, and the file's name there.
func (m *Model) NetworkFiles() (fsys fs.FS, name string) {
	if name, ok := strings.CutPrefix(m.Network, builtInPrefix); ok {
		return builtInFiles, name + ".onnx"
	}
	file := m.NetworkPath()
	return os.DirFS(filepath.Dir(file)), filepath.Base(file)
}

// NetworkPath returns the path of the ONNX file, or "" if it is built in.
func (m *Model) NetworkPath() string {
	switch {
	case strings.HasPrefix(m.Network, builtInPrefix):
		return ""
	case filepath.IsAbs(m.Network) || m.source == nil:
		return m.Network
	}
	return filepath.Join(filepath.Dir(m.source.file), m.Network)
}

// NetworkMistake blames the model file's network for an error.
func (m *Model) NetworkMistake(cause error, remedy string) error {
	if m.source == nil {
		return fmt.Errorf("%s: %w; %s", m.Network, cause, remedy)
	}
	return m.source.mistake("network", "%v; %s", cause, remedy)
}

// readNetwork shows visit the ONNX file, and then each file of weights beside it.
func (m *Model) readNetwork(visit func(name string, data []byte) error) error {
	fsys, name := m.NetworkFiles()
	network, err := fs.ReadFile(fsys, name)
	if err != nil {
		return err
	}
	if err := visit(name, network); err != nil || m.NetworkPath() == "" {
		return err
	}
	// ONNX spells out the path of each file of weights that it refers to.
	return fs.WalkDir(fsys, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == ".":
			return err
		case entry.IsDir() && !bytes.Contains(network, []byte(file+"/")):
			return fs.SkipDir
		case path.Ext(file) == modelExtension || file == name || !bytes.Contains(network, []byte(file)):
			return nil
		}
		if info, err := fs.Stat(fsys, file); err != nil || !info.Mode().IsRegular() {
			return err
		}
		weights, err := fs.ReadFile(fsys, file)
		if err != nil {
			return err
		}
		return visit(file, weights)
	})
}

// Hash identifies the model's content: its settings, its network and the weights beside that.
// Comments, the description, layout and the place of the files do not count.
func (m *Model) Hash() (string, error) {
	settings := *m
	settings.Network = ""
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(settings)
	if err == nil {
		err = m.readNetwork(func(_ string, data []byte) error {
			_, err := hash.Write(data)
			return err
		})
	}
	if err != nil {
		return "", m.NetworkMistake(err, "let this user read the network's files")
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// CopyTo writes the models that are not built in to a folder, with their networks, so that
// [LoadModels] finds the same set there whatever becomes of the originals.
func (s *Models) CopyTo(dir string, write func(path string, data []byte) error) error {
	for _, m := range s.All() {
		if m.BuiltIn {
			continue
		}
		duplicate, folder := *m, m.Name+".network"
		if network := m.NetworkPath(); network != "" {
			duplicate.Network = filepath.Join(folder, filepath.Base(network))
			if err := m.readNetwork(func(name string, data []byte) error { return write(filepath.Join(dir, folder, name), data) }); err != nil {
				return err
			}
		}
		text, err := toml.Marshal(duplicate)
		if err == nil {
			err = write(filepath.Join(dir, m.Name+modelExtension), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

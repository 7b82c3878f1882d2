package train

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"

	"voxroom/config"
	"voxroom/internal/nn/grad"
	"voxroom/internal/volume"
)

// state is all that a run needs to go on.
type state struct {
	Fingerprint            [sha256.Size]byte // of the settings and the scans
	Parameters, Statistics []float32
	Optimiser              *grad.Optimiser
}

// steps returns how many have been taken.
func (s *state) steps() int { return int(s.Optimiser.Steps) }

func fingerprint(recipe *config.Recipe, subjects []*subject) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	err = json.NewEncoder(hash).Encode([]any{recipe.Training, recipe.Normalisation, len(recipe.Classes)})
	for _, s := range subjects {
		for _, part := range [][]byte{volume.AsBytes(s.Values), s.labels, volume.AsBytes(s.background)} {
			hash.Write(part)
		}
	}
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func (s *state) save(path string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(s); err != nil {
		return err
	}
	return renameio.WriteFile(path, data.Bytes(), 0o600)
}

// resume takes up the checkpoint at path, if there is one. The layers share the state's slices, so they are filled in place.
func (s *state) resume(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var saved state
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return fmt.Errorf("the checkpoint %q is damaged (%w); remove it to start afresh", path, err)
	}
	if saved.Fingerprint != s.Fingerprint || len(saved.Parameters) != len(s.Parameters) {
		return fmt.Errorf("the checkpoint %q is of other settings or scans; put those back, or remove it to start afresh", path)
	}
	s.Optimiser.Steps, s.Optimiser.First, s.Optimiser.Second = saved.Optimiser.Steps, saved.Optimiser.First, saved.Optimiser.Second
	copy(s.Parameters, saved.Parameters)
	copy(s.Statistics, saved.Statistics)
	return nil
}

// Package train makes a network from a recipe, on the engine's own kernels, and scores models.
//
// A run depends on the recipe, the scans and the processor's instruction set, and on nothing else:
// not on the number of cores, nor on where it was interrupted.
package train

import (
	"context"
	"errors"
	"fmt"
	"time"

	"voxroom/config"
	"voxroom/internal/nn"
)

const checkpointEvery = 30 * time.Second

// Options adjust a run without changing its result.
type Options struct {
	Threads int // 0 means all cores
	// Checkpoint is the file that the run goes on from, if it exists. It is written as the run goes,
	// and when the run ends or is cancelled. The caller removes it.
	Checkpoint string
	// Progress is told of each step, from 1.
	Progress func(step int, loss float64)
}

// Result is a trained network, and the corrections of its classes.
type Result struct {
	Network   *nn.Network
	Imbalance config.Imbalance
}

// Run trains on all the sources; see [Split].
func Run(ctx context.Context, recipe *config.Recipe, sources []Source, options Options) (result Result, err error) {
	subjects, err := readSubjects(ctx, recipe, sources, options.Threads)
	if err != nil {
		return result, err
	}
	var t task
	if len(recipe.Classes) == 0 {
		t = newUnlabelled(recipe, subjects)
	} else if t, err = newLabelled(recipe, subjects); err != nil {
		return result, err
	}
	s, err := newSession(recipe, t, options.Threads)
	if err != nil {
		return result, err
	}
	if s.Fingerprint, err = fingerprint(recipe, subjects); err != nil {
		return result, err
	}
	if err := s.resume(options.Checkpoint); err != nil {
		return result, err
	}
	if err := s.fit(ctx, options); err != nil {
		return result, err
	}
	if t, ok := t.(*labelled); ok {
		if result.Imbalance, err = t.imbalance(s); err != nil {
			return result, err
		}
	}
	l, _ := t.network()
	result.Network, err = l.deployed()
	return result, err
}

func readSubjects(ctx context.Context, recipe *config.Recipe, sources []Source, threads int) (subjects []*subject, err error) {
	if len(sources) == 0 && recipe.Training.Synthetic < 1 {
		return nil, errors.New("there is no scan to train on")
	}
	for _, source := range sources {
		scan, err := source.Read()
		var s *subject
		if err == nil {
			s, err = newSubject(scan, &recipe.Model, threads)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

func (s *session) fit(ctx context.Context, options Options) error {
	for saved := time.Now(); s.steps() < s.recipe.Training.Steps && ctx.Err() == nil; {
		loss, err := s.step()
		if err == nil && time.Since(saved) > checkpointEvery {
			saved, err = time.Now(), s.save(options.Checkpoint)
		}
		if err != nil {
			return err
		}
		options.Progress(s.steps(), loss)
	}
	return errors.Join(s.save(options.Checkpoint), ctx.Err())
}

package analyser

import (
	"context"
	"errors"
	"slices"
	"time"

	"voxroom/config"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/child"
)

// The limits on a dry run, whose volume has a few thousand voxels.
const (
	dryRunMemory  = 4 << 30
	dryRunSilence = 5 * time.Minute
)

// Check loads the models of a folder, with the built-in ones, and dry-runs every network.
func Check(ctx context.Context, dir string) (*config.Models, error) {
	models, err := config.LoadModels(dir)
	if err != nil {
		return nil, err
	}
	tried := map[string]bool{}
	distinct := slices.DeleteFunc(models.All(), func(m *config.Model) bool {
		again := m.BuiltIn && tried[m.Network]
		tried[m.Network] = true
		return again
	})
	return models, DryRun(ctx, dir, distinct, nil)
}

// DryRun loads each model's network and runs it once, in a CPU worker. The worker finds a model by
// its name, in dir or built in; what goes wrong is blamed on the model's own file.
func DryRun(ctx context.Context, dir string, models []*config.Model, access *child.Access) error {
	worker := Analyser{Backend: CPU, Limits: child.Command{Memory: dryRunMemory, Silence: dryRunSilence, Confine: access}}
	defer worker.Close()
	var mistakes []error
	for _, m := range models {
		_, err := worker.Run(ctx, analyse.Request{Model: m.Name, ModelsDir: dir, Threads: 1, DryRun: true}, nil)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			mistakes = append(mistakes, m.NetworkMistake(err, "export the network again, or make this file's channels and classes match it"))
		}
	}
	return errors.Join(mistakes...)
}

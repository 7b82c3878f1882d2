package analyse

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
	"voxroom/pipeline"
)

// The files of a job. Arrays lie on the analysis's grid.
const (
	AnalysisFile = "analysis.json"
	CodesFile    = "codes.raw"
	ClassesFile  = "classes.raw"  // if the model has classes
	FeaturesFile = "features.raw" // if asked for; float32, the feature fastest
)

// ReadAnalysis reads the tables that a job left in a folder.
func ReadAnalysis(dir string) (*analysis.Analysis, error) {
	description, err := os.ReadFile(filepath.Join(dir, AnalysisFile))
	if err != nil {
		return nil, err
	}
	a := new(analysis.Analysis)
	return a, json.Unmarshal(description, a)
}

func readResult(dir string) (result *pipeline.Result, err error) {
	result = &pipeline.Result{Seconds: map[string]float64{}}
	if result.Analysis, err = ReadAnalysis(dir); err != nil {
		return nil, err
	}
	if result.Codes, err = os.ReadFile(filepath.Join(dir, CodesFile)); err == nil && result.Analysis.Classes != nil {
		result.Classes, err = os.ReadFile(filepath.Join(dir, ClassesFile))
	}
	return result, err
}

// write publishes each file whole, and the description last.
func write(dir string, result *pipeline.Result) error {
	description, err := json.Marshal(result.Analysis)
	if err != nil {
		return err
	}
	for _, file := range []struct {
		name string
		data []byte
	}{{CodesFile, result.Codes}, {ClassesFile, result.Classes}, {FeaturesFile, volume.AsBytes(result.Features)}, {AnalysisFile, description}} {
		if len(file.data) == 0 {
			continue
		}
		if err := renameio.WriteFile(filepath.Join(dir, file.name), file.data, 0o640, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

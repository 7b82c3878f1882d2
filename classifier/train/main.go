// Command train makes the built-in classifier's weights, or measures the method.
//
//	train -corpus DIR -out classifier
//	train -corpus DIR -evaluate
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"voxroom/internal/volume"
)

func main() {
	corpus := flag.String("corpus", "", "folder of the scans that corpus.csv lists")
	out := flag.String("out", "", "train on the scans marked train, and write the weights and kept samples to this folder")
	evaluate := flag.Bool("evaluate", false, "print the scores of the embedded weights and of leaving one patient out")
	flag.Parse()
	if err := run(*corpus, *out, *evaluate); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

func run(corpus, out string, evaluate bool) error {
	if corpus == "" || evaluate == (out != "") {
		return errors.New("give -corpus, and either -out or -evaluate")
	}
	scans, err := readManifest(corpus)
	if err != nil {
		return err
	}
	if evaluate {
		return report(os.Stdout, scans)
	}
	samples, err := makeSamples(withUse(scans, useTrain))
	if err != nil {
		return err
	}
	return errors.Join(
		renameio.WriteFile(filepath.Join(out, "weights.bin"), volume.AsBytes(fit(samples).Parameters), 0o644),
		renameio.WriteFile(filepath.Join(out, "samples.bin"), keep(samples), 0o644),
	)
}

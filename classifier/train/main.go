// Command train makes the built-in classifier's weights, or measures the method.
//
//	train -corpus DIR -out classifier
//	train -corpus DIR -evaluate
//	train -corpus DIR -compare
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
	comparing := flag.Bool("compare", false, "print the paper's comparisons, and what one lesson does")
	flag.Parse()
	if err := run(*corpus, *out, *evaluate, *comparing); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

func run(corpus, out string, evaluate, comparing bool) error {
	if corpus == "" || count(evaluate)+count(comparing)+count(out != "") != 1 {
		return errors.New("give -corpus, and one of -out, -evaluate and -compare")
	}
	scans, err := readManifest(corpus)
	if err != nil {
		return err
	}
	if evaluate {
		return report(os.Stdout, scans)
	}
	if comparing {
		all, err := examineAll(scans)
		if err == nil {
			compare(os.Stdout, all)
			tryLessons(os.Stdout, all)
		}
		return err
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

package main

import (
	_ "embed"
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed corpus.csv
var manifest string

// Only scans under an open licence may train weights that ship; the rest are for measuring.
const (
	useTrain   = "train"
	useMeasure = "measure"
)

// scan is a row of the manifest.
type scan struct{ name, file, typ, patient, use string }

func readManifest(corpus string) (scans []scan, err error) {
	rows, err := csv.NewReader(strings.NewReader(manifest)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range rows[1:] {
		scans = append(scans, scan{row[0], filepath.Join(corpus, row[0]), row[1], row[2], row[3]})
	}
	return scans, nil
}

func withUse(scans []scan, use string) []scan {
	return slices.DeleteFunc(slices.Clone(scans), func(s scan) bool { return s.use != use })
}

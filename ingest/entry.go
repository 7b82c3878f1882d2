// Package ingest turns files into volumes, in two steps. [Session.Index] reads what a file is and
// whose; [Session.Assemble] builds the volumes of the entries that share a key.
//
// Both run parsers and C codecs on files from outside, so programs call them only through
// internal/job/read, which contains their crashes.
package ingest

import (
	"voxroom/config"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// The statuses of an entry that gives no volume.
const (
	Skipped = input.Skipped
	Refused = input.Refused
	Damaged = input.Damaged
)

// Problem is a file that was left out, and why.
type Problem = input.Problem

// Format names a file format.
type Format string

// The formats.
const (
	DICOM Format = "dicom"
	NIfTI Format = "nifti"
	HDF5  Format = "hdf5"
)

// Entry is one series' share of one file. An archive has entries for each member, and an HDF5 file
// one for each data set. Every file has at least one.
type Entry struct {
	// Problem holds the file (Path, and Member inside an archive), and its Status and Reason,
	// which are empty if it can be read.
	Problem
	Format  Format     `json:"format,omitempty"`  // empty if the file is of none of ours
	Dataset input.Path `json:"dataset,omitempty"` // in an HDF5 file

	// Key is the same for the entries of one series, and Study for those of one study. Both are
	// opaque and never empty. A damaged DICOM file keeps its series' key if its header says enough;
	// hand it to Assemble with the rest, so that the series does not look complete.
	Key      string          `json:"key"`
	Study    string          `json:"study"`
	Identity volume.Identity `json:"identity"`
}

// Options holds what a drop folder's settings say about its files.
type Options struct {
	// HDF5 supplies what such files leave out. A file's own attributes come first.
	HDF5 config.HDF5Hints `json:"hdf5"`
}

// Group parts entries by key, in order of first appearance.
func Group(entries []Entry) [][]Entry {
	var groups [][]Entry
	place := map[string]int{}
	for _, entry := range entries {
		i, seen := place[entry.Key]
		if !seen {
			i, place[entry.Key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], entry)
	}
	return groups
}

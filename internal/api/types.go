// Package api holds the wire types of the daemon's socket, and the one client that speaks them.
package api

import (
	"time"

	"voxroom/internal/volume"
)

// State is how far a series has come.
type State string

// The states of a series.
const (
	Receiving State = "receiving"
	Queued    State = "queued"
	Analysing State = "analysing"
	Ready     State = "ready"
	Failed    State = "failed"
	Skipped   State = "skipped"
	Evicted   State = "evicted"
)

// States lists the states in the order in which a series passes them.
var States = []State{Receiving, Queued, Analysing, Ready, Failed, Skipped, Evicted}

// Series is one row of the worklist.
type Series struct {
	ID       string   `json:"id"` // opaque
	Revision int      `json:"revision"`
	State    State    `json:"state"`
	Viewable bool     `json:"viewable"` // the revision's voxels can be read
	Reason   string   `json:"reason"`   // why it failed, was skipped or evicted, or lacks a file
	Dims     []int    `json:"dims"`     // of the representative volume; null until viewable
	Type     string   `json:"type"`
	Model    string   `json:"model"`
	Warnings []string `json:"warnings"`

	Confidence float64 `json:"confidence"` // of the type, 0 to 1
	Progress   float64 `json:"progress"`   // of the analysis, 0 to 1
	// Volumes counts the revision's volumes; Representative is the one analysed on arrival.
	Volumes        int `json:"volumes"`
	Representative int `json:"representative"`
	// Analysis identifies the representative volume's analysis. It is empty until there is one.
	Analysis string `json:"analysis"`
	// Analyses identifies, by volume, those that were asked for with [Client.AnalyseVolume] and are done.
	Analyses map[int]string `json:"analyses,omitempty"`
	// TypeChosen and ModelChosen say that a user set these. ModelNote says why a model that would
	// come first was not used, as when one of its channels is missing.
	TypeChosen  bool   `json:"typeChosen"`
	ModelChosen bool   `json:"modelChosen"`
	ModelNote   string `json:"modelNote"`

	Study    string          `json:"study"` // opaque; the same for the series of one study
	Identity volume.Identity `json:"identity"`
	Source   string          `json:"source"` // a file or folder, relative to the drop folder
	Arrived  time.Time       `json:"arrived"`
	Pinned   bool            `json:"pinned"` // never evicted

	Incomplete bool `json:"incomplete"` // some of its files could not be read in full
	Disputed   bool `json:"disputed"`   // another series has the same images under another identity
	// Structures and Measurements count those that are not deleted. Edits grows with each change to them.
	Structures   int `json:"structures"`
	Measurements int `json:"measurements"`
	Edits        int `json:"edits"`
	// Spacing is what a user has entered for files that give none: mm to the next column, row and slice.
	Spacing volume.Vec `json:"spacing,omitzero"`
}

// Preview is a small copy of one slice.
type Preview struct {
	Header  volume.Header `json:"header"`
	Samples []byte        `json:"samples"`
}

// Event is a change to the worklist. A stream opens with a snapshot of every row.
type Event struct {
	Snapshot bool     `json:"snapshot,omitempty"` // Series replaces the whole worklist
	Series   []Series `json:"series,omitempty"`   // new and changed rows
	Removed  []string `json:"removed,omitempty"`
}

// VolumeRef names one volume of one revision. What it names never changes.
type VolumeRef struct {
	Series   string
	Revision int
	Index    int
}

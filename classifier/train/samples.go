package main

import (
	"hash/crc64"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"voxroom/classifier"
	"voxroom/classifier/phantom"
	"voxroom/ingest/nifti"
	"voxroom/internal/volume"
)

const (
	copiesOfScan    = 32
	copiesOfPhantom = 5
	phantomsOfKind  = 32
	// A kind of phantom weighs as much as this many real scans of its type.
	phantomWeight = 2.0
)

// sample is one training example.
type sample struct {
	features []float32
	output   int     // its type's place in classifier.Types
	patient  string  // empty for a phantom
	weight   float64 // among the samples of its type
}

// makeSamples describes altered copies of the scans and of phantoms. The result is the same on any number of cores.
func makeSamples(scans []scan) ([]sample, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	parts := make([][]sample, len(scans)+len(phantom.Kinds)*phantomsOfKind)
	for i, s := range scans {
		group.Go(func() error {
			v, err := nifti.ReadFile(s.file)
			if err == nil {
				seed := crc64.Checksum([]byte(s.name), crc64.MakeTable(crc64.ISO))
				parts[i] = alteredCopies(v, s.typ, s.patient, copiesOfScan, 1, seed)
			}
			return err
		})
	}
	for i := range len(phantom.Kinds) * phantomsOfKind {
		group.Go(func() error {
			kind, seed := phantom.Kinds[i/phantomsOfKind], uint64(i)
			copies := copiesOfPhantom
			if kind.Type == classifier.Other { // the rest class is by far the most varied
				copies *= 2
			}
			parts[len(scans)+i] = alteredCopies(kind.Draw(seed), kind.Type, "", copies, phantomWeight/phantomsOfKind, seed)
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(parts...), err
}

func alteredCopies(v *volume.Volume, typ, patient string, copies int, weight float64, seed uint64) (samples []sample) {
	a := newAugmenter(v, typ, rand.New(rand.NewPCG(seed, 1)))
	for range copies {
		if d, ok := classifier.Describe(a.next()); ok {
			samples = append(samples, sample{d.Features, slices.Index(classifier.Types, typ), patient, weight / float64(copies)})
		}
	}
	return samples
}

package explore

import (
	"bytes"

	"voxroom/internal/analysis"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// piece is one connected part of a structure.
type piece struct {
	seed    int
	layerOf [analysis.MaxCodes]uint16 // of the table that it was made for
	atlas   *Atlas                    // in which the structure's other parts have a hidden code
	voxels  int
}

// KeepPiece shows, of the structure at a patient position, only the part connected to it. That
// holds as the structure is widened and narrowed. Where none is shown, it does nothing.
func (s *Selection) KeepPiece(patient volume.Vec) {
	if at, ok := s.Atlas.indexAt(patient); ok && s.Table().LayerOf[s.Atlas.Codes[at]] > 0 {
		s.edit(func() { s.seed, s.seeded = at, true })
	}
}

// KeepAll shows all parts of each structure again.
func (s *Selection) KeepAll() { s.edit(func() { s.seed, s.seeded = 0, false }) }

// Piece returns the size of the part that is kept, or 0 if every shown structure is whole.
func (s *Selection) Piece() (voxels int) {
	if s.Drawn(); s.piece == nil {
		return 0
	}
	return s.piece.voxels
}

// Drawn returns the atlas to draw with [Selection.Table]: the same one until what is shown changes.
func (s *Selection) Drawn() *Atlas {
	layerOf := &s.Table().LayerOf
	if !s.seeded || layerOf[s.Atlas.Codes[s.seed]] == 0 {
		s.piece = nil
		return s.Atlas
	}
	if s.piece == nil || s.piece.seed != s.seed || s.piece.layerOf != *layerOf {
		s.piece = s.Atlas.cutPiece(s.seed, layerOf)
	}
	return s.piece.atlas
}

func (a *Atlas) cutPiece(seed int, layerOf *[analysis.MaxCodes]uint16) *piece {
	// Any hidden code will do for the other parts. The outside is the last resort, as a cut through
	// the 3D view is open there.
	hidden := a.Outside
	for code, layer := range layerOf {
		if layer == 0 && code != a.Outside {
			hidden = code
		}
	}
	var without [analysis.MaxCodes]byte
	for code, layer := range layerOf {
		if without[code] = byte(code); layer == layerOf[a.Codes[seed]] {
			without[code] = byte(hidden)
		}
	}
	p := &piece{seed: seed, layerOf: *layerOf, atlas: a, voxels: len(a.Codes)}
	if hidden < 0 { // all 256 codes are shown, which only a grid with no outside allows
		return p
	}
	cut := *a
	cut.Codes = make([]byte, len(a.Codes))
	area := a.Grid.Dims[0] * a.Grid.Dims[1]
	parallel.Each(a.Grid.Dims[2], func(k int) {
		dst := cut.Codes[k*area:][:area]
		for at, code := range a.Codes[k*area:][:area] {
			dst[at] = without[code]
		}
	})
	p.atlas, p.voxels = &cut, restoreConnected(cut.Codes, a.Codes, a.Grid.Dims, seed)
	return p
}

// restoreConnected copies from src the voxels that differ in dst and that a chain of shared faces
// among such joins to seed, a run of a row at a time, and counts them.
func restoreConnected(dst, src []byte, dims [3]int, seed int) (voxels int) {
	for stack := []int{seed}; len(stack) > 0; {
		first := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; dst[first] == src[first] {
			continue
		}
		row, end := first/dims[0], first
		for first > row*dims[0] && dst[first-1] != src[first-1] {
			first--
		}
		for end < (row+1)*dims[0] && dst[end] != src[end] {
			end++
		}
		voxels += copy(dst[first:end], src[first:end])
		for _, step := range [4][2]int{{-1, 0}, {1, 0}, {0, -1}, {0, 1}} {
			j, k := row%dims[1]+step[0], row/dims[1]+step[1]
			if j < 0 || j >= dims[1] || k < 0 || k >= dims[2] {
				continue
			}
			beside := first + (step[1]*dims[1]+step[0])*dims[0]
			have, want := dst[beside:][:end-first], src[beside:][:end-first]
			if bytes.Equal(have, want) {
				continue
			}
			for n := range have {
				if have[n] != want[n] && (n == 0 || have[n-1] == want[n-1]) {
					stack = append(stack, beside+n)
				}
			}
		}
	}
	return voxels
}

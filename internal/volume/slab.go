package volume

import "slices"

// Slab is how far a slice stands for the patient, before and after its plane, along the normal.
type Slab struct{ Before, After float64 }

// Thickness returns the slab's whole depth.
func (s Slab) Thickness() float64 { return s.Before + s.After }

// Slabs returns each slice's slab, which reaches halfway to its neighbours. At an end of the stack
// or at a hole, it reaches as far as on its other side.
func (h *Header) Slabs() []Slab {
	g := &h.Geometry
	if h.Dims[2] == 1 {
		half := h.Grid().Steps[2].Norm() / 2
		return []Slab{{half, half}}
	}
	slabs, usual := make([]Slab, h.Dims[2]), g.medianGap()/2
	for k, gap := range g.Gaps() {
		if _, hole := slices.BinarySearch(g.Holes, k); !hole {
			slabs[k].After, slabs[k+1].Before = gap/2, gap/2
		}
	}
	for k, s := range slabs {
		switch {
		case s.Thickness() == 0:
			slabs[k] = Slab{usual, usual}
		case s.Before == 0 || s.After == 0:
			slabs[k] = Slab{s.Thickness(), s.Thickness()}
		}
	}
	return slabs
}

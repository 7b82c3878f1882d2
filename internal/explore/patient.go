package explore

import (
	"math"

	"voxroom/internal/volume"
)

// Lengths in mm. A CT's table and head rest are shells, thinner than twice shellDepth.
const (
	shellDepth = 3
	skinMargin = 6
	gasLimit   = -500 // HU
)

// span is the columns of a row from first to last. It is empty if last is the lesser.
type span struct{ first, last int }

// patientTest returns a test for whether a position is in the patient: not in the outside and, on
// CT, not beyond the first and last thick tissue of its row, as the table is.
func (a *Atlas) patientTest() func(patient volume.Vec) bool {
	var spans []span
	if a.Outside >= 0 && a.Means[a.Outside] < gasLimit && a.Grid.Scaled {
		spans = a.tissueSpans()
	}
	width := a.Grid.Dims[0]
	return func(patient volume.Vec) bool {
		at, ok := a.indexAt(patient)
		if ok && spans != nil && (at%width < spans[at/width].first || at%width > spans[at/width].last) {
			return false
		}
		return !ok || int(a.Codes[at]) != a.Outside
	}
}

// tissueSpans returns, for each row, the columns that come near its own or a nearby row's thick
// tissue. It returns nil if there is no such tissue, as in a scan of a dry bone.
func (a *Atlas) tissueSpans() []span {
	dims := a.Grid.Dims
	var depth, margin [3]int
	for axis, spacing := range a.Grid.Spacing() {
		depth[axis] = int(math.Ceil(shellDepth / spacing))
		margin[axis] = depth[axis] + int(math.Ceil(skinMargin/spacing))
	}
	thick := func(cell [3]int) bool {
		for n := range 7 { // the cell, and one to each side of it
			near := cell
			if axis := n / 2; axis < 3 {
				near[axis] = min(max(near[axis]+(n%2*2-1)*depth[axis], 0), dims[axis]-1)
			}
			if a.Means[a.Codes[(near[2]*dims[1]+near[1])*dims[0]+near[0]]] < gasLimit {
				return false
			}
		}
		return true
	}
	spans, found := make([]span, dims[1]*dims[2]), false
	for n := range spans {
		spans[n] = span{dims[0], -1}
	}
	for n := range spans {
		j, k, first, last := n%dims[1], n/dims[1], 0, dims[0]-1
		for first <= last && !thick([3]int{first, j, k}) {
			first++
		}
		for first < last && !thick([3]int{last, j, k}) {
			last--
		}
		for z := max(k-margin[2], 0); first <= last && z <= min(k+margin[2], dims[2]-1); z++ {
			for y := max(j-margin[1], 0); y <= min(j+margin[1], dims[1]-1); y++ {
				near := &spans[z*dims[1]+y]
				near.first, near.last, found = min(near.first, first-margin[0]), max(near.last, last+margin[0]), true
			}
		}
	}
	if !found {
		return nil
	}
	return spans
}

package explore

import (
	"cmp"
	"math"
	"slices"
)

const (
	openingTips  = 7    // structures listed on opening
	openingShown = 3    // and the most that are shown
	openingShare = 0.25 // of the body that they may fill, so that the image stays readable
)

// Reset goes back to the structures shown on opening.
func (s *Selection) Reset() {
	s.edit(func() {
		clear(s.nodes)
		s.current, s.picked, s.seed, s.seeded = None, None, 0, false
		s.open()
	})
}

// open splits the tree where its values differ most, and shows the brightest structures: bone and
// contrast on CT, uptake on PET, and most stains.
func (s *Selection) open() {
	nodes := s.Atlas.Nodes
	for range openingTips - 1 {
		s.split(slices.MaxFunc(s.tips(Root), func(a, b NodeID) int { return cmp.Compare(s.Atlas.variety(a), s.Atlas.variety(b)) }))
	}
	tips := s.tips(Root)
	slices.SortStableFunc(tips, func(a, b NodeID) int { return cmp.Compare(nodes[b].Mean, nodes[a].Mean) })
	voxels := 0
	for rank, id := range tips {
		voxels += nodes[id].Voxels
		s.nodes[id].shown = rank == 0 || rank < openingShown && float64(voxels) <= openingShare*float64(nodes[Root].Voxels)
		s.nodes[id].look.hue = rank
	}
}

// variety measures how much there is to tell apart in a node: the squared deviations of its codes'
// values. Codes count by the root of their size, so that small structures are not outvoted.
func (a *Atlas) variety(id NodeID) float64 {
	node := a.Nodes[id]
	if len(node.Children) == 0 {
		return -1
	}
	sum := 0.0
	for _, code := range node.Codes {
		deviation := a.Means[code] - node.Mean
		sum += math.Sqrt(float64(a.Counts[code])) * deviation * deviation
	}
	return sum
}

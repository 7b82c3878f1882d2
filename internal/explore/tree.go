package explore

import (
	"cmp"
	"slices"
)

// nodeState is what the user has made of a node. The nodes that are not split, but whose
// ancestors all are, are the tips: they share out the body, and each is shown or hidden whole.
type nodeState struct {
	split, shown bool
	look         Look
}

// Visibility says how much of a node is shown.
type Visibility int

// The degrees of visibility.
const (
	Hidden Visibility = iota
	PartlyShown
	Shown
)

// Rows lists the tips and their ancestors, parents first, and the brighter child before the darker.
func (s *Selection) Rows() []NodeID { return s.unfolded(Root) }

func (s *Selection) unfolded(id NodeID) []NodeID {
	rows := []NodeID{id}
	if s.nodes[id].split {
		for _, child := range slices.Backward(s.Atlas.Nodes[id].Children) {
			rows = append(rows, s.unfolded(child)...)
		}
	}
	return rows
}

func (s *Selection) tips(under NodeID) (tips []NodeID) {
	for _, id := range s.unfolded(under) {
		if !s.nodes[id].split {
			tips = append(tips, id)
		}
	}
	return tips
}

func (s *Selection) treeStructures() (shown []codeSet) {
	for _, id := range s.tips(Root) {
		if s.nodes[id].shown {
			shown = append(shown, s.codeSet(id))
		}
	}
	return shown
}

func (s *Selection) codeSet(id NodeID) codeSet {
	return codeSet{codes: s.Atlas.Nodes[id].Codes, look: s.nodes[id].look}
}

// IsSplit reports whether a node's children are listed in its place.
func (s *Selection) IsSplit(id NodeID) bool { return s.nodes[id].split }

// Colour returns the colour that a node has when it is shown whole.
func (s *Selection) Colour(id NodeID) Colour { return s.Atlas.colour(s.codeSet(id)) }

// Look returns the user's choices for a node.
func (s *Selection) Look(id NodeID) Look { return s.nodes[id].look }

// SetLook changes how a node is drawn.
func (s *Selection) SetLook(id NodeID, look Look) { s.edit(func() { s.nodes[id].look = look }) }

// Current returns the node that the user last chose, or None.
func (s *Selection) Current() NodeID { return s.current }

// Visibility says how much of a listed node is shown.
func (s *Selection) Visibility(id NodeID) Visibility {
	tips, shown := s.tips(id), 0
	for _, tip := range tips {
		if s.nodes[tip].shown {
			shown++
		}
	}
	switch shown {
	case 0:
		return Hidden
	case len(tips):
		return Shown
	}
	return PartlyShown
}

// Toggle hides a node that is wholly shown, and shows any other.
func (s *Selection) Toggle(id NodeID) {
	s.edit(func() { s.show(id, s.Visibility(id) != Shown) })
}

// Isolate shows a listed node and nothing else.
func (s *Selection) Isolate(id NodeID) { s.edit(func() { s.isolate(id) }) }

// ToggleSplit lists a tip's children in its place, or joins a split node again.
func (s *Selection) ToggleSplit(id NodeID) {
	s.edit(func() {
		if s.nodes[id].split {
			s.join(id)
		} else {
			s.split(id)
		}
	})
}

// Pick makes the tip that holds a code the current node, and changes nothing that is drawn.
// It reports false for a code of the outside.
func (s *Selection) Pick(code byte) bool {
	leaf := s.Atlas.leaves[code]
	if leaf == None {
		return false
	}
	s.picked, s.current = leaf, Root
	for s.nodes[s.current].split {
		s.current = s.narrower(s.current)
	}
	return true
}

// Widen shows the current node's parent alone.
func (s *Selection) Widen() {
	if s.current == None || s.current == Root {
		return
	}
	s.edit(func() {
		parent := s.Atlas.Nodes[s.current].Parent
		s.isolate(s.current)
		s.join(parent)
		s.isolate(parent)
	})
}

// Narrow shows one child of the current node alone: the one with the voxel last picked, or else
// the larger.
func (s *Selection) Narrow() {
	if s.current == None || len(s.Atlas.Nodes[s.current].Children) == 0 {
		return
	}
	s.edit(func() {
		s.split(s.current)
		s.isolate(s.narrower(s.current))
	})
}

func (s *Selection) narrower(id NodeID) NodeID {
	first, second := s.Atlas.Nodes[id].Children[0], s.Atlas.Nodes[id].Children[1]
	if s.Atlas.Holds(first, s.picked) ||
		!s.Atlas.Holds(second, s.picked) && s.Atlas.Nodes[first].Voxels > s.Atlas.Nodes[second].Voxels {
		return first
	}
	return second
}

func (s *Selection) show(id NodeID, shown bool) {
	for _, tip := range s.tips(id) {
		s.nodes[tip].shown = shown
	}
}

func (s *Selection) isolate(id NodeID) {
	s.show(Root, false)
	s.show(id, true)
	s.current = id
}

// split hands a tip's look to the child that narrowing would choose, and a new hue to the other.
func (s *Selection) split(id NodeID) {
	children := s.Atlas.Nodes[id].Children
	if len(children) == 0 || s.nodes[id].split {
		return
	}
	var taken []Look
	for _, tip := range s.tips(Root) {
		taken = append(taken, s.nodes[tip].look)
	}
	for _, child := range children {
		s.nodes[child] = nodeState{shown: s.nodes[id].shown, look: NewLook(taken)}
	}
	s.nodes[s.narrower(id)].look = s.nodes[id].look
	s.nodes[id].split = true
}

// join gives a node the look of its largest tip, preferring those that are shown.
func (s *Selection) join(id NodeID) {
	weight := func(tip NodeID) int {
		if s.nodes[tip].shown {
			return s.Atlas.Nodes[Root].Voxels + s.Atlas.Nodes[tip].Voxels
		}
		return s.Atlas.Nodes[tip].Voxels
	}
	s.nodes[id] = s.nodes[slices.MaxFunc(s.tips(id), func(a, b NodeID) int { return cmp.Compare(weight(a), weight(b)) })]
	if s.Atlas.Holds(id, s.current) {
		s.current = id
	}
}

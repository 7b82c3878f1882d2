package explore

import (
	"cmp"
	"slices"

	"voxroom/internal/analysis"
	"voxroom/internal/preset"
)

const (
	openingTips  = 6    // structures listed on opening, at least
	openingShown = 3    // and the most that are shown
	openingShare = 0.25 // of the body that they may fill, so that the image stays readable
	// Another structure is shown only if it has this share of the first one's excess, and of its contrast.
	minorExcess, minorContrast = 0.1, 0.5
)

// Reset goes back to the structures shown on opening.
func (s *Selection) Reset() {
	s.edit(func() {
		clear(s.nodes)
		s.current, s.picked, s.seed, s.seeded = None, None, 0, false
		s.open()
	})
}

// open shows the structures that stand out, and lists the rest of the body in a few large parts.
func (s *Selection) open() {
	a := s.Atlas
	ranks := a.ranks()
	shown := a.standouts(ranks)
	for _, id := range shown {
		s.nodes[id].shown = true
		for above := a.Nodes[id].Parent; above != None; above = a.Nodes[above].Parent {
			s.nodes[above].split = true
		}
	}
	for range openingTips - min(openingTips, len(s.tips(Root))) {
		if hidden := slices.DeleteFunc(s.tips(Root), func(id NodeID) bool { return s.nodes[id].shown }); len(hidden) > 0 {
			s.split(slices.MaxFunc(hidden, func(x, y NodeID) int { return cmp.Compare(a.variety(x, ranks), a.variety(y, ranks)) }))
		}
	}
	for n, id := range slices.Concat(shown, slices.DeleteFunc(s.tips(Root), func(id NodeID) bool { return s.nodes[id].shown })) {
		s.nodes[id].look.Hue = uint8(n)
	}
	if mode := a.View.Mode; mode != "" && mode != preset.Standouts { // the model has a view of its own
		s.show(Root, false)
	}
}

// ranks holds, for each code, the share of the body that is darker than it.
type ranks [analysis.MaxCodes]float64

func (a *Atlas) ranks() *ranks {
	var r ranks
	body, darker := a.Nodes[Root], 0
	for _, code := range slices.SortedStableFunc(slices.Values(body.Codes), func(x, y int) int { return cmp.Compare(a.Means[x], a.Means[y]) }) {
		r[code] = float64(darker) / float64(body.Voxels)
		darker += a.Counts[code]
	}
	return &r
}

// standouts returns the nodes with the most excess, that is voxels × brightness above the body's
// upper quartile. They are bone and contrast on CT, uptake on PET, and most stains.
func (a *Atlas) standouts(r *ranks) (chosen []NodeID) {
	if len(a.Nodes) == 1 {
		return []NodeID{Root}
	}
	body := a.Nodes[Root]
	quartile := body.Mean
	for _, code := range body.Codes {
		if r[code] <= 1-openingShare {
			quartile = max(quartile, a.Means[code])
		}
	}
	excess := func(id NodeID) float64 { return float64(a.Nodes[id].Voxels) * (a.Nodes[id].Mean - quartile) }
	order := make([]NodeID, len(a.Nodes))
	for n := range order {
		order[n] = NodeID(n)
	}
	slices.SortStableFunc(order, func(x, y NodeID) int { return cmp.Compare(excess(y), excess(x)) })

	room := openingShare * float64(body.Voxels)
	for _, id := range order {
		node := a.Nodes[id]
		if len(chosen) == openingShown || len(chosen) > 0 && excess(id) <= minorExcess*max(excess(chosen[0]), 0) {
			break
		}
		overlaps := slices.ContainsFunc(chosen, func(other NodeID) bool { return a.Holds(other, id) || a.Holds(id, other) })
		dim := len(chosen) > 0 && node.Mean-quartile < minorContrast*(a.Nodes[chosen[0]].Mean-quartile)
		// One code can fill more than its share, and there may be nothing else.
		if fits := float64(node.Voxels) <= room || len(chosen) == 0 && len(node.Children) == 0; fits && !overlaps && !dim {
			chosen, room = append(chosen, id), room-float64(node.Voxels)
		}
	}
	return chosen
}

// variety measures how much there is to tell apart in a node: the squared deviations of its voxels'
// ranks. Ranks, unlike values, do not let a little gas outweigh all the tissues.
func (a *Atlas) variety(id NodeID, r *ranks) float64 {
	node := a.Nodes[id]
	if len(node.Children) == 0 {
		return -1
	}
	var sum, squares float64
	for _, code := range node.Codes {
		sum += float64(a.Counts[code]) * r[code]
		squares += float64(a.Counts[code]) * r[code] * r[code]
	}
	return squares - sum*sum/float64(node.Voxels)
}

package viewer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"voxroom/internal/explore"
	"voxroom/internal/explore/quantify"
)

// TreeRow is one line of the tree of structures.
type TreeRow struct {
	ID       explore.NodeID
	Name     string
	Measures string // the volume and mean of a row that is not split
}

// TreeRows describes the listed nodes. A split one is only a heading, and sums up the rows beneath
// it: a name of its own would hide a small part that differs, such as the bone among soft tissue.
func (r *Reading) TreeRows() []TreeRow {
	s, unit := r.structures, r.Unit()
	nodes, nameOf := s.Atlas.Nodes, intensityNamer(s.Atlas)
	if unit == "HU" {
		nameOf = func(node explore.Node) string { return densityName(s.Atlas, node) }
	}
	var rows []TreeRow
	means, namesakes := map[explore.NodeID][]float64{}, map[string][]int{}
	for n, id := range s.Rows() {
		rows = append(rows, TreeRow{ID: id})
		if node := nodes[id]; !s.IsSplit(id) {
			rows[n].Name, rows[n].Measures = nameOf(node), Dotted(Bulk(node.Voxels, s.Atlas.Grid), meanOf(quantify.Number(node.Mean), unit))
			namesakes[rows[n].Name] = append(namesakes[rows[n].Name], n)
			for above := node.Parent; above != explore.None; above = nodes[above].Parent {
				means[above] = append(means[above], node.Mean)
			}
		}
	}
	for n, row := range rows {
		if parts := means[row.ID]; parts != nil {
			span := slices.Compact([]string{quantify.Number(slices.Min(parts)), quantify.Number(slices.Max(parts))})
			rows[n].Name = Dotted(Plural(len(parts), "part"), meanOf(strings.Join(span, " to "), unit))
		} else if alike := namesakes[row.Name]; len(alike) > 1 {
			rows[n].Name += fmt.Sprintf(" %d", 1+slices.Index(alike, n))
		}
	}
	rows[0].Name = "Everything"
	return rows
}

func meanOf(value, unit string) string {
	if unit == "" {
		return "mean " + value
	}
	return value + " " + unit
}

// intensityNamer names a node for the third of the body's range in which its mean lies. The range
// leaves out a percent of the voxels at each end.
func intensityNamer(atlas *explore.Atlas) func(explore.Node) string {
	body := atlas.Nodes[explore.Root]
	var low, high float64
	darker := 0
	for _, code := range slices.SortedFunc(slices.Values(body.Codes), func(a, b int) int { return cmp.Compare(atlas.Means[a], atlas.Means[b]) }) {
		if 100*darker <= body.Voxels {
			low = atlas.Means[code]
		}
		if 100*darker <= 99*body.Voxels {
			high = atlas.Means[code]
		}
		darker += atlas.Counts[code]
	}
	return func(node explore.Node) string {
		switch {
		case 3*node.Mean < 2*low+high:
			return "Low intensity"
		case 3*node.Mean > low+2*high:
			return "High intensity"
		}
		return "Medium intensity"
	}
}

// densityName names the range of Hounsfield units that most of a node lies in. It is no diagnosis.
func densityName(atlas *explore.Atlas, node explore.Node) string {
	limits := []float64{-400, -25, 130}
	classes := [...]string{"gas", "fat", "soft tissue", "bone"}
	if node.Mean > limits[2] { // its edges are darker, as they share voxels with soft tissue
		return "Bone or contrast"
	}
	var voxels [len(classes)]int
	for _, code := range node.Codes {
		class, _ := slices.BinarySearch(limits, atlas.Means[code])
		voxels[class] += atlas.Counts[code]
	}
	var major []string
	for class, count := range voxels {
		if 6*count >= node.Voxels {
			major = append(major, classes[class])
		}
	}
	name := major[0] + " density"
	if len(major) > 1 {
		name = major[0] + " to " + major[len(major)-1]
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

package train

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/config"
	"voxroom/internal/analysis"
	"voxroom/internal/nn"
	"voxroom/pipeline"
)

// nodeDepth is how far below the root a user can be expected to look for a structure.
const nodeDepth = 6

// Score says how well a model finds one class, or region, in one scan. A figure is nil where it would
// divide by zero, and all but Node are nil if the model has no such class.
type Score struct {
	Class     string   `json:"class"`
	Dice      *float64 `json:"dice"`
	VOC       *float64 `json:"voc"`
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	// Node is the Dice of the best node of the tree, down to nodeDepth.
	Node *float64 `json:"node"`
}

// Figures returns those of a score, in the order of its fields.
func (s *Score) Figures() []**float64 {
	return []**float64{&s.Dice, &s.VOC, &s.Precision, &s.Recall, &s.Node}
}

// Evaluate analyses a scan as the daemon would, and scores the recipe's classes and regions on the
// scan's own grid. It leaves out the background, and the classes that the scan's labels do not mark.
func Evaluate(ctx context.Context, backend nn.Backend, recipe *config.Recipe, model *config.Model, scan *Scan, threads int) ([]Score, error) {
	result, err := pipeline.Run(ctx, backend, scan.Volumes, model, pipeline.Options{Threads: threads})
	if err != nil {
		return nil, err
	}
	grid, a := scan.Volumes[0].Grid(), result.Analysis
	labels := scan.labelsOn(grid)
	tally := func(found []uint8) (counts *confusion) {
		counts = new(confusion)
		if found != nil {
			for i, value := range a.OnGrid(found, grid).Data {
				counts[labels[i]][value]++
			}
		}
		return counts
	}
	codes, classes := tally(result.Codes), tally(result.Classes)

	var scores []Score
	for _, name := range slices.Concat(recipe.Classes[1:], slices.Sorted(maps.Keys(recipe.Regions))) {
		members, isRegion := recipe.Regions[name]
		if !isRegion {
			members = []string{name}
		}
		truth, claimed := indices(recipe.Classes, members), indices(a.Classes, members)
		if slices.ContainsFunc(truth, func(class int) bool { return class > 0 && scan.Masks[class] == nil }) {
			continue
		}
		score := Score{Class: name, Node: codes.bestNode(truth, a.Tree, nodeDepth)}
		if !slices.Contains(claimed, -1) {
			hits, real, found := classes.overlap(truth, claimed)
			score.Dice, score.VOC = ratio(2*hits, real+found), ratio(hits, real+found-hits)
			score.Precision, score.Recall = ratio(hits, found), ratio(hits, real)
		}
		scores = append(scores, score)
	}
	return scores, nil
}

// Mean returns each class's figures averaged over the scores that have them.
func Mean(scores []Score) (means []Score) {
	for _, first := range scores {
		if slices.ContainsFunc(means, func(s Score) bool { return s.Class == first.Class }) {
			continue
		}
		mean := Score{Class: first.Class}
		for i, figure := range mean.Figures() {
			sum, count := 0.0, 0.0
			for _, s := range scores {
				if value := *s.Figures()[i]; s.Class == mean.Class && value != nil {
					sum, count = sum+*value, count+1
				}
			}
			*figure = ratio(sum, count)
		}
		means = append(means, mean)
	}
	return means
}

func indices(all, names []string) (found []int) {
	for _, name := range names {
		found = append(found, slices.Index(all, name))
	}
	return found
}

// confusion counts voxels by their label and by the code or class that they got.
type confusion [unknown + 1][analysis.MaxCodes]float64

// overlap counts the voxels that have one of the labels, one of the values, and both.
func (c *confusion) overlap(labels, values []int) (both, labelled, found float64) {
	for label := range c[:unknown] {
		chosen := 0.0
		for _, value := range values {
			chosen += c[label][value]
		}
		if found += chosen; slices.Contains(labels, label) {
			both, labelled = both+chosen, labelled+floats.Sum(c[label][:])
		}
	}
	return both, labelled, found
}

func (c *confusion) bestNode(labels []int, node *analysis.Node, depth int) *float64 {
	both, labelled, found := c.overlap(labels, node.Codes)
	if labelled == 0 {
		return nil
	}
	best := 2 * both / (labelled + found)
	for _, child := range node.Children {
		if depth > 0 {
			best = max(best, *c.bestNode(labels, child, depth-1))
		}
	}
	return &best
}

func ratio(part, whole float64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(part / whole)
}

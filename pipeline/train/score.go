package train

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/config"
	"voxroom/internal/analysis"
	"voxroom/internal/nn"
	"voxroom/internal/parallel"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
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
	a := result.Analysis
	codes, classes := scan.tally(a, result.Codes, threads), scan.tally(a, result.Classes, threads)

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

// BestNode returns the Dice, with some voxels of a scan, of the best node of its tree down to a depth.
func BestNode(v *volume.Volume, result *pipeline.Result, depth int, wanted func(i, j, k int) bool) float64 {
	scan := &Scan{Volumes: []*volume.Volume{v}, Masks: []*structure.Mask{nil, structure.Where(v.Dims, wanted)}}
	return *cmp.Or(scan.tally(result.Analysis, result.Codes, 0).bestNode([]int{1}, result.Analysis.Tree, depth), new(0.0))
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

// tally compares an analysis's codes or classes, if it has them, with the labels on the scan's own grid.
func (s *Scan) tally(a *analysis.Analysis, found []uint8, threads int) *confusion {
	all, grid := new(confusion), s.Volumes[0].Grid()
	if found == nil {
		return all
	}
	cells, masks := a.Cells(grid), s.masksOn(grid)
	counts := make([][unknown + 1][analysis.MaxCodes]int, parallel.Threads(threads))
	parallel.For(len(counts), grid.Dims[2], func(worker, k int) {
		own, labels := &counts[worker], make([]uint8, grid.Dims[0])
		for j, cell := range cells[1] {
			masks.fillRow(labels, j, k)
			row := found[(cells[2][k]*a.Grid.Dims[1]+cell)*a.Grid.Dims[0]:]
			for i, label := range labels {
				own[label][row[cells[0][i]]]++
			}
		}
	})
	for worker := range counts {
		for label := range all {
			for value, count := range &counts[worker][label] {
				all[label][value] += float64(count)
			}
		}
	}
	return all
}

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

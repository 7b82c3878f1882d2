package pipeline

import (
	"slices"

	"voxroom/internal/analysis"
	"voxroom/pipeline/spectral"
)

// tally gives the voxels outside their code, and counts and averages the voxels of each code.
func (r *run) tally(result *Result) {
	type totals struct {
		voxels, known [analysis.MaxCodes]int32
		sums          [analysis.MaxCodes]float64
	}
	a, area := result.Analysis, r.working.area()
	bySlice := make([]totals, len(r.survey.slices))
	r.working.eachSlice(r.threads, func(k int, values []float32) {
		t, outside, codes := &bySlice[k], r.survey.slices[k].outside, result.Codes[k*area:][:area]
		for i, v := range values {
			if outside.has(i) {
				codes[i] = uint8(a.Outside)
				if result.Classes != nil {
					result.Classes[k*area+i] = 0
				}
				if result.Features != nil {
					copy(result.Features[(k*area+i)*len(a.Codebook[0]):], a.Codebook[a.Outside])
				}
			}
			t.voxels[codes[i]]++
			if !isMissing(v) {
				t.known[codes[i]]++
				t.sums[codes[i]] += float64(v)
			}
		}
	})
	a.Counts, a.Means = make([]int, len(a.Codebook)), make([]float64, len(a.Codebook))
	for code := range a.Codebook {
		known := 0
		for k := range bySlice {
			a.Counts[code] += int(bySlice[k].voxels[code])
			a.Means[code] += bySlice[k].sums[code]
			known += int(bySlice[k].known[code])
		}
		a.Means[code] /= float64(max(known, 1))
	}
}

// organise adds the feature order and the tree. What is outside takes no part in either, and is the
// first child of the root.
func (r *run) organise(result *Result) (err error) {
	a := result.Analysis
	if r.like != nil {
		a.Similarity, a.Order, a.Tree = r.like.Similarity, r.like.Order, r.like.Tree
		return nil
	}
	inside := a.Inside()
	a.Similarity = spectral.Correlations(inside, a.Counts)
	if a.Order, err = spectral.Order(a.Similarity); err != nil {
		return err
	}
	if a.Tree, err = spectral.Tree(inside, spectral.CountContacts(result.Codes, a.Grid.Dims, r.threads), classOfEachCode(result)); err != nil {
		return err
	}
	darkerFirst(a, a.Tree)
	if a.Outside >= 0 {
		outside := &analysis.Node{Codes: []int{a.Outside}, Children: []*analysis.Node{}}
		a.Tree = &analysis.Node{Codes: slices.Concat(a.Tree.Codes, outside.Codes), Children: []*analysis.Node{outside, a.Tree}}
	}
	return nil
}

func darkerFirst(a *analysis.Analysis, node *analysis.Node) {
	if len(node.Children) > 0 && a.Mean(node.Children[0]) > a.Mean(node.Children[1]) {
		slices.Reverse(node.Children)
	}
	for _, child := range node.Children {
		darkerFirst(a, child)
	}
}

package spectral_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"voxroom/internal/analysis"
	"voxroom/internal/nn/nntest"
	"voxroom/pipeline/spectral"
)

func TestOrderRecoversAShuffledChain(t *testing.T) {
	// Feature f answers to a bump at place[f]; its neighbours in place are most like it.
	place := rand.New(rand.NewPCG(1, 1)).Perm(24)
	codebook := make([][]float32, 200)
	for code := range codebook {
		for _, p := range place {
			codebook[code] = append(codebook[code], float32(1/(1+math.Exp(float64(p)-float64(code)/8))))
		}
	}
	order, err := spectral.Order(spectral.Correlations(codebook, slices.Repeat([]int{3}, len(codebook))))
	if err != nil {
		t.Fatal(err)
	}
	steps := 0
	for i := range order[1:] {
		steps += max(place[order[i]]-place[order[i+1]], place[order[i+1]]-place[order[i]])
	}
	if steps != len(place)-1 {
		t.Errorf("order %v of places %v", order, place)
	}
}

func TestConstantFeatureIsUnrelated(t *testing.T) {
	r := spectral.Correlations([][]float32{{0.1, 1, 5}, {0.1, 2, 3}, {0.1, 3, 1}}, []int{4, 9, 2})
	if r[0][1] != 0 || r[0][0] != 1 || math.Abs(float64(r[1][2])+1) > 1e-6 {
		t.Errorf("got %v", r)
	}
}

func TestTreeIsBinaryAndKeepsUnequalClustersWhole(t *testing.T) {
	var codebook [][]float32
	var clusters [][]int
	for c, size := range []int{120, 40, 9} {
		clusters = append(clusters, nil)
		for range size {
			vector := nntest.Noise(uint64(len(codebook)), 3)
			vector[c] += 25
			clusters[c], codebook = append(clusters[c], len(codebook)), append(codebook, vector)
		}
	}
	codebook = append(codebook, codebook[0], codebook[0])
	clusters[0] = append(clusters[0], len(codebook)-2, len(codebook)-1)
	root, err := spectral.Tree(codebook, new(spectral.Contacts), nil)
	if err != nil || len(root.Codes) != len(codebook) {
		t.Fatal(root, err)
	}
	var visit func(node *analysis.Node, depth int)
	visit = func(node *analysis.Node, depth int) {
		if depth <= 2 {
			clusters = slices.DeleteFunc(clusters, func(c []int) bool { return slices.Equal(c, node.Codes) })
		}
		if len(node.Codes) == 1 && len(node.Children) == 0 {
			return
		}
		if len(node.Children) != 2 || !slices.Equal(node.Codes, slices.Sorted(slices.Values(slices.Concat(node.Children[0].Codes, node.Children[1].Codes)))) {
			t.Fatalf("node %v is not split in two", node.Codes)
		}
		visit(node.Children[0], depth+1)
		visit(node.Children[1], depth+1)
	}
	if visit(root, 0); len(clusters) > 0 {
		t.Errorf("no node near the root is %v", clusters)
	}
}

func TestCodesThatTouchStayTogether(t *testing.T) {
	// Code 1 is as near to 0 as to 2, so only its place in the volume can decide.
	for _, c := range []struct{ row, want []uint8 }{{[]uint8{0, 1, 0, 1, 0, 2}, []uint8{0, 1}}, {[]uint8{2, 1, 2, 1, 2, 0}, []uint8{1, 2}}} {
		contacts := spectral.CountContacts(slices.Repeat(c.row, 6), [3]int{6, 2, 3}, 2)
		if first := c.row[0]; contacts[first][1] != 12 || contacts[first][first] != 3*(3+4) {
			t.Errorf("row %v: %d and %d contacts", c.row, contacts[first][1], contacts[first][first])
		}
		root, err := spectral.Tree([][]float32{{0}, {1}, {2}}, contacts, nil)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(root.Children, func(n *analysis.Node) bool { return slices.Equal(n.Codes, []int{int(c.want[0]), int(c.want[1])}) }) {
			t.Errorf("row %v: split into %v and %v", c.row, root.Children[0].Codes, root.Children[1].Codes)
		}
	}
}

func TestClassesArePartedBeforeLooks(t *testing.T) {
	codebook := [][]float32{{0}, {0.1}, {0.2}, {9}, {9.1}, {9.2}}
	root, err := spectral.Tree(codebook, new(spectral.Contacts), []uint8{0, 2, 1, 0, 2, 1})
	if err != nil {
		t.Fatal(err)
	}
	rest := root.Children[1]
	if got := fmt.Sprint(root.Children[0].Codes, rest.Children[0].Codes, rest.Children[1].Codes); got != "[0 3] [2 5] [1 4]" {
		t.Errorf("got %s", got)
	}
}

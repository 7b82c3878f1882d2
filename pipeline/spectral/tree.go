package spectral

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"voxroom/internal/analysis"
)

// Tree splits the codes of a codebook in two by a normalised cut, again and again, down to single codes.
// Codes belong together if their centroids are near, and the more so the more often their voxels touch.
// If classes gives each code one, the first cuts part the background from the rest, and then the classes.
func Tree(codebook [][]float32, contacts *Contacts, classes []uint8) (*analysis.Node, error) {
	distances, codes := mat.NewSymDense(len(codebook), nil), make([]int, len(codebook))
	for i, a := range codebook {
		codes[i] = i
		for j, b := range codebook[:i] {
			sum := 0.0
			for d := range a {
				sum += float64(a[d]-b[d]) * float64(a[d]-b[d])
			}
			distances.SetSym(i, j, math.Sqrt(sum))
		}
	}
	if classes == nil {
		return grow(codes, distances, contacts)
	}
	return growByClass(codes, classes, distances, contacts)
}

func growByClass(codes []int, classes []uint8, distances *mat.SymDense, contacts *Contacts) (*analysis.Node, error) {
	var present []uint8
	for _, code := range codes {
		present = append(present, classes[code])
	}
	if present = slices.Compact(slices.Sorted(slices.Values(present))); len(present) == 1 {
		return grow(codes, distances, contacts)
	}
	middle := present[len(present)/2]
	if present[0] == 0 {
		middle = 1
	}
	node := &analysis.Node{Codes: codes}
	for _, upper := range []bool{false, true} {
		part := slices.DeleteFunc(slices.Clone(codes), func(code int) bool { return (classes[code] >= middle) != upper })
		child, err := growByClass(part, classes, distances, contacts)
		if err != nil {
			return nil, err
		}
		node.Children = append(node.Children, child)
	}
	return node, nil
}

func grow(codes []int, distances *mat.SymDense, contacts *Contacts) (*analysis.Node, error) {
	node := &analysis.Node{Codes: slices.Sorted(slices.Values(codes)), Children: []*analysis.Node{}}
	if len(codes) == 1 {
		return node, nil
	}
	var among mat.SymDense
	among.SubsetSym(distances, node.Codes)
	w := affinities(&among)
	for i, a := range node.Codes {
		for j, b := range node.Codes[:i+1] {
			w.SetSym(i, j, w.At(i, j)*math.Sqrt(float64(1+contacts[a][b]+contacts[b][a])))
		}
	}
	order, degrees, err := fiedlerOrder(w)
	if err != nil {
		return nil, err
	}
	at := bestCut(w, order, degrees)
	for i, vertex := range order {
		order[i] = node.Codes[vertex]
	}
	for _, part := range [][]int{order[:at], order[at:]} {
		child, err := grow(part, distances, contacts)
		if err != nil {
			return nil, err
		}
		node.Children = append(node.Children, child)
	}
	return node, nil
}

const (
	// scaleNeighbour is the neighbour whose distance sets a code's scale (Zelnik-Manor and Perona).
	// Each code has its own, because k-means packs codes tightly in common tissue and loosely in rare.
	scaleNeighbour = 7
	// faintest keeps the graph connected, without which the Fiedler vector is arbitrary.
	faintest = 1e-9
)

// affinities returns exp(−d²ᵢⱼ / σᵢσⱼ).
func affinities(distances *mat.SymDense) *mat.SymDense {
	n := distances.SymmetricDim()
	scales, row := make([]float64, n), make([]float64, n)
	for i := range scales {
		slices.Sort(mat.Row(row, i, distances))
		scales[i] = row[min(scaleNeighbour, n/2)]
	}
	w := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			affinity := 1.0
			if d := distances.At(i, j); d > 0 {
				affinity = max(math.Exp(-d*d/(scales[i]*scales[j])), faintest)
			}
			w.SetSym(i, j, affinity)
		}
	}
	return w
}

// bestCut returns the size of the start A of order that minimises cut(A, B)·(1/vol A + 1/vol B).
func bestCut(w *mat.SymDense, order []int, degrees []float64) int {
	var total, volume, cut float64
	for _, d := range degrees {
		total += d
	}
	best, lowest := 1, math.Inf(1)
	for size := 1; size < len(order); size++ {
		moved := order[size-1]
		volume += degrees[moved]
		for _, other := range order[:size-1] {
			cut -= w.At(moved, other)
		}
		for _, other := range order[size:] {
			cut += w.At(moved, other)
		}
		if cost := cut * (1/volume + 1/(total-volume)); cost < lowest {
			best, lowest = size, cost
		}
	}
	return best
}

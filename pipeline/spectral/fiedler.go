// Package spectral orders features and groups codes by the Fiedler vector of a graph
// (Cheng et al., §3.4 and §3.6).
package spectral

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// fiedlerOrder sorts the vertices of a connected graph by D^(−½)v, where v is the eigenvector of the
// second smallest eigenvalue of the normalised Laplacian I − D^(−½)WD^(−½). It also returns D.
func fiedlerOrder(w *mat.SymDense) (order []int, degrees []float64, err error) {
	n := w.SymmetricDim()
	order, degrees = make([]int, n), make([]float64, n)
	for i := range n {
		order[i] = i
		for j := range n {
			degrees[i] += w.At(i, j)
		}
	}
	if n <= 2 {
		return order, degrees, nil
	}
	laplacian := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			laplacian.SetSym(i, j, -w.At(i, j)/math.Sqrt(degrees[i]*degrees[j]))
		}
		laplacian.SetSym(i, i, laplacian.At(i, i)+1)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(laplacian, true) {
		return nil, nil, errors.New("spectral: the eigenvalues did not converge")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	place := func(i int) float64 { return vectors.At(i, 1) / math.Sqrt(degrees[i]) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(place(a), place(b)) })
	// An eigenvector's sign is arbitrary.
	if order[0] > order[n-1] {
		slices.Reverse(order)
	}
	return order, degrees, nil
}

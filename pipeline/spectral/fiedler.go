// Package spectral orders features and groups codes by the Fiedler vector of a graph
// (Cheng et al., §3.4 and §3.6).
package spectral

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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
	// The first eigenvector is √D. Raising its eigenvalue from 0 to past the largest, 2, leaves v first.
	total, laplacian := floats.Sum(degrees), mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			root := math.Sqrt(degrees[i] * degrees[j])
			laplacian.SetSym(i, j, 3*root/total-w.At(i, j)/root)
		}
		laplacian.SetSym(i, i, laplacian.At(i, i)+1)
	}
	v, err := firstEigenvector(laplacian)
	if err != nil {
		return nil, nil, err
	}
	place := func(i int) float64 { return v.AtVec(i) / math.Sqrt(degrees[i]) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(place(a), place(b)) })
	// An eigenvector's sign is arbitrary.
	if order[0] > order[n-1] {
		slices.Reverse(order)
	}
	return order, degrees, nil
}

// firstEigenvector returns the eigenvector of a's smallest eigenvalue, and spoils a. Inverse
// iteration from just below that value costs a small part of finding all the vectors.
func firstEigenvector(a *mat.SymDense) (*mat.VecDense, error) {
	const below, iterations = 1e-10, 3
	n := a.SymmetricDim()
	var eigen mat.EigenSym
	if !eigen.Factorize(a, false) {
		return nil, errors.New("spectral: the eigenvalues did not converge")
	}
	shift, v := eigen.RawValues()[0]-below, mat.NewVecDense(n, nil)
	for i := range n {
		a.SetSym(i, i, a.At(i, i)-shift)
		v.SetVec(i, math.Sin(float64(i*i+1))) // any start without a pattern
	}
	var shifted mat.Cholesky
	if !shifted.Factorize(a) {
		return nil, errors.New("spectral: the shifted Laplacian is not positive definite")
	}
	for range iterations {
		if err := shifted.SolveVecTo(v, v); err != nil {
			return nil, fmt.Errorf("spectral: %w", err)
		}
		v.ScaleVec(1/v.Norm(2), v)
	}
	return v, nil
}

package config

import (
	"slices"

	"voxroom/internal/volume"
)

// Imbalance corrects the probabilities of a network that saw rare classes more often in training
// than scans hold them (Cheng et al., §3.2.3). A voxel gets the class whose corrected one is highest.
type Imbalance struct {
	Correction string `toml:"correction"`
	// Priors holds, for each class, its share of the scans divided by its share of the training.
	Priors []float64 `toml:"priors,omitempty"`
	// Cubics holds, for each class, the coefficients of 1, p, p² and p³.
	Cubics [][4]float64 `toml:"cubics,omitempty"`
}

// The corrections for class imbalance.
const (
	Uncorrected = "none"
	Prior       = "prior"
	Fitted      = "fitted"
)

// Polynomials returns the chosen correction of each class, or nil if there is none.
func (b Imbalance) Polynomials() (cubics [][4]float64) {
	switch b.Correction {
	case Fitted:
		return b.Cubics
	case Prior:
		for _, prior := range b.Priors {
			cubics = append(cubics, [4]float64{1: prior})
		}
	}
	return cubics
}

func (b Imbalance) check(d *document, classes int) {
	d.require(slices.Contains([]string{"", Uncorrected, Prior, Fitted}, b.Correction), "imbalance.correction",
		"%q is no correction; write %q, %q or %q", b.Correction, Uncorrected, Prior, Fitted)
	if key, ok := map[string]string{Prior: "imbalance.priors", Fitted: "imbalance.cubics"}[b.Correction]; ok {
		cubics := b.Polynomials()
		finite := !slices.ContainsFunc(cubics, func(c [4]float64) bool { return !volume.Finite(c[0] + c[1] + c[2] + c[3]) })
		d.require(classes > 0 && len(cubics) == classes && finite, key, "write one for each of the %d named classes, as `voxroom train` does", classes)
	}
}

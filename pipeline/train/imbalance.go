package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"voxroom/config"
	"voxroom/internal/nn/grad"
)

const (
	probabilityBins = 100
	// calibrationCrops are drawn to see how often each probability comes true.
	calibrationCrops = 400
)

// reliability counts, for each bin of a class's probability, the voxels and those of the class.
type reliability [probabilityBins + 1]struct{ voxels, hits float64 }

// imbalance returns both corrections for a trained network.
func (t *labelled) imbalance(s *session) (config.Imbalance, error) {
	classes := len(t.priors)
	result, tables := config.Imbalance{Correction: s.recipe.Training.Correction}, make([]reliability, classes)
	t.anywhere = 1
	for step := range min(calibrationCrops/len(s.examples), s.recipe.Training.Steps) {
		probabilities := make([][]float32, len(s.examples))
		if _, _, err := s.gradient(-1-step, 0, func(i int, sample *grad.Sample) { probabilities[i] = slices.Clone(sample.Values[t.logits]) }); err != nil {
			return result, err
		}
		for i, e := range s.examples {
			c := e.(*cropped)
			c.eachOutput(func(output, voxel int) {
				label := c.labels[voxel]
				for class, p := range probabilities[i][output*classes:][:classes] {
					if label == unknown || label == 0 && class > 0 && c.subject.background[class] > 0 {
						continue
					}
					bin := &tables[class][int(p*probabilityBins+0.5)]
					if bin.voxels++; class == int(label) {
						bin.hits++
					}
				}
			})
		}
	}
	rounded := func(x float64) float64 { return math.Round(x*1e6) / 1e6 }
	for class, table := range tables {
		cubic := table.monotoneCubic()
		result.Priors = append(result.Priors, rounded(t.priors[class]/t.shares[class]))
		result.Cubics = append(result.Cubics, [4]float64{rounded(cubic[0]), rounded(cubic[1]), rounded(cubic[2]), rounded(cubic[3])})
	}
	return result, nil
}

// rising holds, by powers of p, a constant and the tail sums of the cubic Bernstein polynomials.
// None falls between 0 and 1, so neither does any sum of them with weights of 0 or more.
var rising = [4][4]float64{{1}, {0, 3, -3, 1}, {0, 0, 3, -2}, {0, 0, 0, 1}}

// monotoneCubic returns the one that best turns probabilities into the rates at which they come
// true, by least squares over the voxels (Cireşan et al., 2012).
func (r *reliability) monotoneCubic() (cubic [4]float64) {
	var gram [4][4]float64
	var wanted, weights [4]float64
	for bin, counts := range r {
		p := float64(bin) / probabilityBins
		var basis [4]float64
		for i, b := range rising {
			basis[i] = b[0] + p*(b[1]+p*(b[2]+p*b[3]))
		}
		for i := range basis {
			wanted[i] += counts.hits * basis[i]
			for j := range basis {
				gram[i][j] += counts.voxels * basis[i] * basis[j]
			}
		}
	}
	// Coordinate descent, with each weight held at 0 or more.
	for range 10000 {
		for i, row := range gram {
			if row[i] > 0 {
				weights[i] = max(weights[i]+(wanted[i]-floats.Dot(row[:], weights[:]))/row[i], 0)
			}
		}
	}
	for i, weight := range weights {
		floats.AddScaled(cubic[:], weight, rising[i][:])
	}
	return cubic
}

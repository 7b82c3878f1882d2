package viewer

import (
	"math"

	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// tally holds the sum and count of a scan's values under each code of an atlas.
type tally struct {
	scan         *slice.Scan
	atlas        *explore.Atlas
	sums, counts [analysis.MaxCodes]float64
}

// maskTally holds the means of masks, which are counted one at a time.
type maskTally struct {
	means    map[maskOn]float64
	counting bool
}

type maskOn struct {
	mask *structure.Mask
	scan *slice.Scan
}

// Mean is a structure's mean value in one series.
type Mean struct {
	Colour explore.Colour
	Text   string
}

// means returns, while series are compared, each shown structure's mean in this one.
func (r *Reading) means() []Mean {
	if !r.showsStructures() || len(r.Compared()) == 1 || r.Scan.Missing() > 0 || r.Scan.Channels != 1 {
		return nil
	}
	const most = 12 // lines that a pane has room for
	means := append(r.previewMeans(), r.maskMeans()...)
	return means[max(0, len(means)-most):]
}

func (r *Reading) mean(colour explore.Colour, value float64) Mean {
	return Mean{colour, join(" ", "Mean", quantify.Number(value), r.Unit())}
}

// maskMeans counts this series' own voxels whose centres lie in each of the leader's masks.
func (r *Reading) maskMeans() (means []Mean) {
	s, from, scan := r.session, r.leader.Scan, r.Scan
	kept := map[maskOn]float64{}
	for _, layer := range r.leader.withTicked(r.leader.SolidMasks) {
		key := maskOn{layer.Mask, scan}
		value, known := r.maskTally.means[key]
		if known {
			kept[key] = value
		} else if !r.maskTally.counting {
			r.maskTally.counting = true
			s.active.Go(func() {
				mean := quantify.Whole(scan.Volume, key.mask.Carry(&from.Header, &scan.Header)).Mean
				s.post(s.ctx, func() { r.maskTally.means[key], r.maskTally.counting = mean, false })
			})
		}
		if known && !math.IsNaN(value) {
			means = append(means, r.mean(layer.Colour, value))
		}
	}
	r.maskTally.means = kept
	return means
}

func (r *Reading) previewMeans() (means []Mean) {
	s := r.overlaid()
	if s == nil || len(s.Table().Layers) == 0 {
		return nil
	}
	if r.tally == nil || r.tally.scan != r.Scan || r.tally.atlas != s.Drawn() {
		r.countValues(s.Drawn())
	}
	table := s.Table()
	for n, layer := range table.Layers {
		var sum, count float64
		for code, of := range table.LayerOf {
			if int(of) == n+1 {
				sum, count = sum+r.tally.sums[code], count+r.tally.counts[code]
			}
		}
		if count > 0 {
			means = append(means, r.mean(layer.Colour, sum/count))
		}
	}
	return means
}

// countValues starts on a tally, which stays empty until it is done.
func (r *Reading) countValues(atlas *explore.Atlas) {
	s, waiting := r.session, &tally{scan: r.Scan, atlas: atlas}
	r.tally = waiting
	t, dims := *waiting, atlas.Grid.Dims
	s.active.Go(func() {
		values := make([]float32, dims[0])
		for row := 0; row < dims[1]*dims[2] && s.ctx.Err() == nil; row++ {
			j, k := row%dims[1], row/dims[1]
			t.scan.Line(values, atlas.Grid.ToPatient(volume.Vec{0, float64(j), float64(k)}), atlas.Grid.Steps[0], 0)
			for i, value := range values {
				if code := atlas.Codes[row*dims[0]+i]; !math.IsNaN(float64(value)) {
					t.sums[code] += float64(value)
					t.counts[code]++
				}
			}
		}
		s.post(s.ctx, func() { *waiting = t })
	})
}

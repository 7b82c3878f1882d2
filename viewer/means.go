package viewer

import (
	"math"

	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// tally holds the sum and count of a scan's values under each code of an atlas.
type tally struct {
	scan         *slice.Scan
	atlas        *explore.Atlas
	sums, counts [analysis.MaxCodes]float64
}

// Mean is a structure's mean value in one series.
type Mean struct {
	Colour explore.Colour
	Text   string
}

// means returns, while series are compared, each shown structure's mean in this one.
func (r *Reading) means() (means []Mean) {
	s := r.overlaid()
	if s == nil || len(r.Compared()) == 1 || r.Scan.Missing() > 0 || r.Scan.Channels != 1 {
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
			means = append(means, Mean{layer.Colour, join(" ", "Mean", quantify.Number(sum/count), r.Unit())})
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

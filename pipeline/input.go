package pipeline

import (
	"errors"
	"fmt"

	"voxroom/config"
	"voxroom/internal/nn"
	"voxroom/internal/parallel"
	"voxroom/internal/volume"
)

// input is what a network is given. The first channel sets the grid and says what is outside.
type input struct {
	channel
	others  []channel
	survey  *survey
	threads int
}

// channel is one volume on the working grid, and the map from its values to the network's.
type channel struct {
	working working
	scale   scale
}

func newInput(volumes []*volume.Volume, model *config.Model, threads int) (in input, err error) {
	in.threads = threads
	for i, v := range volumes {
		if v.Flat && v.Dims[2] > 1 {
			return in, errors.New("pipeline: the frames of a loop are no volume to analyse")
		}
		var c channel
		if c.working, err = newWorking(v, model, threads); err != nil {
			return in, err
		}
		c.scale = newScale(c.working, &v.Header, model.Normalisation, threads)
		if i == 0 {
			in.channel = c
			continue
		}
		if c.working, err = c.working.on(in.working.grid, threads); err != nil {
			return in, fmt.Errorf("pipeline: channel %d cannot be aligned with the first: %w", i+1, err)
		}
		in.others = append(in.others, c)
	}
	in.survey = newSurvey(in.working, in.scale, model.SkipOutside, threads)
	return in, nil
}

func (in *input) channels() []channel { return append([]channel{in.channel}, in.others...) }

// sliceIndex returns where a point of the survey's box lies in a whole slice.
func (in *input) sliceIndex(x, y int) int {
	return (in.survey.box.Min.Y+y)*in.working.grid.Dims[0] + in.survey.box.Min.X + x
}

// source gives the network the survey's box, normalised.
func (in *input) source() nn.Source {
	corner, channels := in.survey.box.Min, in.channels()
	read := func(c *channel, dst []float32, x, y, z int) {
		c.working.readFrom(dst, corner.X+x, corner.Y+y, in.survey.first+z)
		c.scale.apply(dst)
	}
	return func(dst []float32, x, y, z int) {
		if len(channels) == 1 {
			read(&channels[0], dst, x, y, z)
			return
		}
		row := make([]float32, len(dst)/len(channels))
		for c := range channels {
			read(&channels[c], row, x, y, z)
			for i, v := range row {
				dst[i*len(channels)+c] = v
			}
		}
	}
}

// emptyVoxel returns each channel's input where nothing was scanned.
func (in *input) emptyVoxel() (values []float32) {
	for _, c := range in.channels() {
		value := []float32{missing}
		c.scale.apply(value)
		values = append(values, value...)
	}
	return values
}

// Prepared is the box around a scan's body, as a model's network is given it.
type Prepared struct {
	Grid     volume.Grid
	Channels int
	Values   []float32 // channel fastest, then column, row and slice
	Outside  []bool    // for each voxel, whether an analysis skips it
}

// Prepare resamples and normalises a scan as [Run] does, so that training sees what analysis will.
func Prepare(volumes []*volume.Volume, model *config.Model, threads int) (*Prepared, error) {
	in, err := newInput(volumes, model, parallel.Threads(threads))
	if err != nil {
		return nil, err
	}
	box, first := in.survey.box, in.survey.first
	p := &Prepared{Grid: in.working.grid, Channels: len(volumes)}
	p.Grid.Origin = p.Grid.ToPatient(volume.Vec{float64(box.Min.X), float64(box.Min.Y), float64(first)})
	p.Grid.Dims = [3]int{box.Dx(), box.Dy(), in.survey.end - first}
	p.Values, p.Outside = make([]float32, p.Grid.Voxels()*p.Channels), make([]bool, p.Grid.Voxels())
	source, width := in.source(), box.Dx()
	parallel.For(in.threads, p.Grid.Dims[2]*box.Dy(), func(_, row int) {
		y, z := row%box.Dy(), row/box.Dy()
		source(p.Values[row*width*p.Channels:][:width*p.Channels], 0, y, z)
		for x := range width {
			p.Outside[row*width+x] = in.survey.slices[first+z].outside.has(in.sliceIndex(x, y))
		}
	})
	return p, nil
}

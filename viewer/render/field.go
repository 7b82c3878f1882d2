package render

import (
	"errors"
	"image"

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/internal/analysis"
	"voxroom/internal/explore"
	"voxroom/viewer/solid"
)

// field is, on the card, each voxel's smoothed membership of the shown structures. Its level sets
// are their surfaces. The codes go up once; a new selection sends only two small tables.
type field struct {
	alongSlices, withinSlice        program
	codes, looks, clearances, field *texture
	scratch                         *Picture
	framebuffer                     uint32
	labels                          *solid.Labels
	channels                        [analysis.MaxCodes]uint8
	table                           *explore.Table
}

func newField() (*field, error) {
	f := &field{
		codes: newTexture(gl.TEXTURE_3D, labels), clearances: newTexture(gl.TEXTURE_3D, labels),
		looks: newTexture(gl.TEXTURE_2D, floats), field: newTexture(gl.TEXTURE_3D, colours), scratch: NewPicture(),
	}
	gl.GenFramebuffers(1, &f.framebuffer)
	var along, within error
	f.alongSlices, along = newProgram("looks.glsl", "smooth_along.frag")
	f.withinSlice, within = newProgram("smooth_within.frag")
	return f, errors.Join(along, within)
}

func (f *field) update(l *solid.Labels, table *explore.Table) {
	if l == f.labels && table == f.table {
		return
	}
	channels := solid.ChannelsOf(table)
	looks := make([]float32, 4*analysis.MaxCodes)
	for code, layer := range table.LayerOf {
		if layer > 0 {
			copy(looks[4*code:], table.Shades[code][:])
			looks[4*code+3] = 2*float32(channels[code]) + table.Layers[layer-1].Opacity
		}
	}
	f.looks.load([3]int{analysis.MaxCodes, 1}, looks)
	if l != f.labels {
		f.codes.load(l.Grid.Dims, l.Codes)
		f.field.load(l.Grid.Dims, nil)
	}
	if l != f.labels || channels != f.channels {
		f.clearances.load(l.Cells, l.Clearances(channels))
		f.smooth(l)
	}
	f.labels, f.table, f.channels = l, table, channels
}

// smooth filters the membership with 1, 2, 1 along each axis.
func (f *field) smooth(l *solid.Labels) {
	f.scratch.resize(image.Pt(l.Grid.Dims[0], l.Grid.Dims[1]))
	for k := range int32(l.Grid.Dims[2]) {
		f.scratch.drawInto()
		f.alongSlices.use(map[string]*texture{"codes": f.codes, "looks": f.looks})
		gl.Uniform1i(f.alongSlices.uniform("slice"), k)
		cover()

		gl.BindFramebuffer(gl.FRAMEBUFFER, f.framebuffer)
		gl.FramebufferTextureLayer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, f.field.id, 0, k)
		f.withinSlice.use(map[string]*texture{"membership": f.scratch.texture, "clearances": f.clearances})
		gl.Uniform1i(f.withinSlice.uniform("slice"), k)
		gl.Uniform1f(f.withinSlice.uniform("cellsPerVoxel"), 1/float32(l.Cell))
		cover()
	}
}

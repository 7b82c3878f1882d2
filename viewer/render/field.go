package render

import (
	"errors"
	"image"
	"time"

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/internal/analysis"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/solid"
)

// field is, on the card, each voxel's smoothed membership of the shown structures. Its level sets
// are their surfaces. The codes go up once, and a new selection sends only two small tables. Of
// masks, only the part that an edit has changed is sent and smoothed again.
type field struct {
	codes, layers, looks, clearances, field *texture
	scratch                                 *Picture
	framebuffer                             uint32
	labels                                  *solid.Labels // in codes
	holds                                   contents      // once the steps are done
	steps                                   []func()      // each short enough for a frame
}

// contents is what a field was made of.
type contents struct {
	grid                       volume.Grid
	labels                     *solid.Labels
	channels                   [analysis.MaxCodes]uint8 // of the codes
	masks                      *solid.Masks
	codeFillings, maskFillings []solid.Filling
	clearances                 []uint8
}

func newField() *field {
	f := &field{
		codes: newTexture(gl.TEXTURE_3D, labels), layers: newTexture(gl.TEXTURE_3D, layers), clearances: newTexture(gl.TEXTURE_3D, labels),
		looks: newTexture(gl.TEXTURE_2D, floats), field: newTexture(gl.TEXTURE_3D, colours), scratch: NewPicture(),
	}
	gl.GenFramebuffers(1, &f.framebuffer)
	return f
}

// sources returns the definitions that tell the shaders what a scene's structures are made of.
func sources(scene solid.Scene) (definitions string) {
	if scene.Table != nil {
		definitions += "#define CODES\n"
	}
	if scene.Masks != nil {
		definitions += "#define MASKS\n"
	}
	return definitions
}

// plan queues the steps that bring the field up to date with a scene. There must be none left from the last.
func (f *field) plan(scene solid.Scene, shaders programs) error {
	along, alongErr := shaders.get(sources(scene), "codes.glsl", "looks.glsl", "smooth_along.frag")
	within, withinErr := shaders.get("", "smooth_within.frag")
	if err := errors.Join(alongErr, withinErr); err != nil {
		return err
	}
	h := &f.holds
	grid, _ := scene.Surfaces()
	cells := solid.NewCells(grid)
	if grid != h.grid {
		*h = contents{grid: grid}
		f.field.load(grid.Dims, nil)
	}
	stale := f.takeTable(scene).Union(f.planMasks(scene.Masks, cells))
	f.looks.load([3]int{analysis.MaxCodes, 2}, looks(scene, h.channels))
	if stale.Empty() {
		return nil
	}
	f.steps = append(f.steps, func() {
		clearances := cells.Clearances(h.codeFillings, h.maskFillings)
		stale = stale.Padded([3]int{1, 1, 1}, grid.Dims).Union(cells.Differences(h.clearances, clearances)).Padded([3]int{}, grid.Dims)
		h.clearances = clearances
		f.clearances.load(cells.Dims, clearances)
		for k := stale.Low[2]; k < stale.High[2]; k += cells.Side {
			slab := stale
			slab.Low[2], slab.High[2] = k, min(k+cells.Side, stale.High[2])
			f.steps = append(f.steps, func() { f.smooth(slab, cells, along, within) })
		}
	})
	return nil
}

func (f *field) busy() bool { return len(f.steps) > 0 }

// work takes steps, at least one, until they are done or have taken so long.
func (f *field) work(budget time.Duration) {
	for began := time.Now(); f.busy(); {
		step := f.steps[0]
		f.steps[0], f.steps = nil, f.steps[1:] // so that its masks can be freed
		step()
		if gl.Finish(); time.Since(began) >= budget {
			return
		}
	}
}

// forget has the next plan start from nothing.
func (f *field) forget() { f.holds, f.steps = contents{}, nil }

func looks(scene solid.Scene, channels [analysis.MaxCodes]uint8) []float32 {
	entries := make([]float32, 4*2*analysis.MaxCodes)
	set := func(entry int, colour [3]float32, channel uint8, opacity float32) {
		copy(entries[4*entry:], colour[:])
		entries[4*entry+3] = 2*float32(channel) + opacity
	}
	for code, channel := range channels {
		if channel > 0 {
			set(code, scene.Table.Shades[code], channel, scene.Table.Layers[scene.Table.LayerOf[code]-1].Opacity)
		}
	}
	if scene.Masks != nil {
		for n, layer := range scene.Masks.Layers {
			set(analysis.MaxCodes+1+n, layer.Colour, 1+scene.Masks.Channels[n], layer.Opacity)
		}
	}
	return entries
}

// holdCodes sends codes to the card, unless they are there or nil.
func (f *field) holdCodes(l *solid.Labels) {
	if l != nil && l != f.labels {
		f.codes.load(l.Grid.Dims, l.Codes)
		f.labels = l
	}
}

// takeTable returns the part of the field that is now out of date.
func (f *field) takeTable(scene solid.Scene) (stale structure.Box) {
	h := &f.holds
	var channels [analysis.MaxCodes]uint8
	if scene.Table != nil {
		channels = solid.ChannelsOf(scene.Table)
	}
	if channels != h.channels || scene.Table != nil && scene.Labels != h.labels || h.clearances == nil {
		stale, h.codeFillings = structure.Box{High: h.grid.Dims}, nil
		if scene.Table != nil {
			h.codeFillings = scene.Labels.Fillings(channels)
		}
	}
	h.labels, h.channels = scene.Labels, channels
	return stale
}

// planMasks queues the sending of masks, and returns the part of the field that is now out of date.
func (f *field) planMasks(masks *solid.Masks, cells solid.Cells) (stale structure.Box) {
	h, old := &f.holds, f.holds.masks
	h.masks, stale = masks, structure.Box{High: h.grid.Dims}
	switch {
	case masks == old:
		return structure.Box{}
	case masks == nil:
		h.maskFillings = nil
		f.layers.load([3]int{1, 1, 1}, nil)
		return stale
	case old != nil && old.Scan == masks.Scan:
		stale = masks.Changes(old)
	default:
		h.maskFillings = make([]solid.Filling, cells.Count())
		f.layers.load(h.grid.Dims, nil)
	}
	var texels []uint32
	for slab := stale.Low[2] / cells.Side; slab*cells.Side < stale.High[2]; slab++ {
		f.steps = append(f.steps, func() {
			texels = masks.Slab(texels, cells, slab, h.maskFillings)
			f.layers.loadSlices(slab*cells.Side, len(texels)/(h.grid.Dims[0]*h.grid.Dims[1]), texels)
		})
	}
	return stale
}

// smooth filters the membership in a box with 1, 2, 1 along each axis.
func (f *field) smooth(box structure.Box, cells solid.Cells, along, within program) {
	dims := f.holds.grid.Dims
	f.scratch.resize(image.Pt(dims[0], dims[1]))
	gl.Enable(gl.SCISSOR_TEST)
	defer gl.Disable(gl.SCISSOR_TEST)
	draw := func(p program, k int, part structure.Box) {
		gl.Uniform1i(p.uniform("slice"), int32(k))
		gl.Scissor(int32(part.Low[0]), int32(part.Low[1]), int32(part.High[0]-part.Low[0]), int32(part.High[1]-part.Low[1]))
		cover()
	}
	for k := box.Low[2]; k < box.High[2]; k++ {
		f.scratch.drawInto()
		along.use(map[string]*texture{"codes": f.codes, "layers": f.layers, "looks": f.looks})
		gl.Uniform1i(along.uniform("slices"), int32(dims[2]))
		draw(along, k, box.Padded([3]int{1, 1, 0}, dims))

		gl.BindFramebuffer(gl.FRAMEBUFFER, f.framebuffer)
		gl.FramebufferTextureLayer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, f.field.id, 0, int32(k))
		within.use(map[string]*texture{"membership": f.scratch.texture, "clearances": f.clearances})
		gl.Uniform1f(within.uniform("cellsPerVoxel"), 1/float32(cells.Side))
		draw(within, k, box)
	}
}

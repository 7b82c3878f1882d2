package nn

import (
	"fmt"
	"image"
	"slices"
)

// TileBudget is the memory, in bytes of float32, that a tile's live planes should fit in.
const TileBudget = 384 << 20

const (
	maxMargin   = 4096 // how far an input may be extended before we give up on a network
	minTileSide = 32   // below this, smaller tiles save little memory and repeat much work
	// Where halos make tiles repeat more than this share of the work, the budget stretches.
	dearHalos, stretch = 0.5, 8
)

// Plan is a network laid over one size of volume. It depends on neither the backend nor the number
// of threads, so those cannot change the answer. Tensors keep the coordinates that they would have
// in one run over the whole volume, and so strides fall on the same voxels in every tile.
type Plan struct {
	net   *Network
	dims  [3]int   // of the volume: z, y, x
	lead  [3]int   // reflected voxels before the volume's first
	sizes [3][]int // of each tensor
	// Tiles cut the plane of the volume into rectangles, each run through all slices in turn.
	Tiles   []image.Rectangle
	layouts []layout // of each tile
}

// layout is what a tile needs of each tensor.
type layout struct {
	regions []image.Rectangle
	taps    []WindowTaps // where a window makes it; without Z
}

// NewPlan plans for a volume of dims (z, y, x) within a budget of bytes. The volume is reflected at
// its edges as far as unpadded layers need, and at its far ends up to a size that the network takes.
func NewPlan(net *Network, dims [3]int, budget int) (*Plan, error) {
	p := &Plan{net: net, dims: dims}
	for axis := range dims {
		if !p.extend(axis) {
			return nil, fmt.Errorf("nn: no input size from %d up suits the network: its outputs, or tensors that it joins, differ in size", dims[axis])
		}
	}
	p.fitWindows()
	steps, whole := p.schedule(net.Outputs(), p.Slices(), nil, 1), p.MultiplyAdds()
	across, down := 1, 1
	for {
		p.Tiles = cut(dims[X], dims[Y], across, down)
		tile := p.Tiles[down/2*across+across/2] // has a halo on every side that any has
		peak, repeated := p.peakBytes(tile, steps), p.work(tile, p.sizes[Z])*float64(len(p.Tiles))/whole-1
		if max(tile.Dx(), tile.Dy()) <= minTileSide || peak <= budget || (repeated > dearHalos && peak <= stretch*budget) {
			for _, tile := range p.Tiles {
				p.layouts = append(p.layouts, p.layout(tile))
			}
			return p, nil
		}
		if tile.Dx() > tile.Dy() {
			across++
		} else {
			down++
		}
	}
}

// Slices returns the number of every slice of the volume.
func (p *Plan) Slices() []int {
	all := make([]int, p.dims[Z])
	for z := range all {
		all[z] = z
	}
	return all
}

// Size returns the size of a tensor (z, y, x) in a run over the whole volume.
func (p *Plan) Size(t Tensor) [3]int { return [3]int{p.sizes[Z][t], p.sizes[Y][t], p.sizes[X][t]} }

func (p *Plan) extend(axis int) bool {
	for input := p.dims[axis]; input <= p.dims[axis]+maxMargin; input++ {
		sizes, ok := p.net.Sizes(axis, input)
		if !ok {
			continue
		}
		output := sizes[p.net.Features]
		if output >= p.dims[axis] && (p.net.Classes == Input || sizes[p.net.Classes] == output) {
			p.sizes[axis], p.lead[axis] = sizes, (input-output)/2
			return true
		}
	}
	return false
}

// fitWindows gives the plan a network of its own, with no [Fitted] axis.
func (p *Plan) fitWindows() {
	net := *p.net
	net.Layers = slices.Clone(net.Layers)
	for i, layer := range net.Layers {
		if op, ok := layer.Op.(*Window); ok {
			window := *op
			for axis, r := range op.Axes {
				window.Axes[axis] = fit(r, p.sizes[axis][Input])
			}
			net.Layers[i].Op = &window
		}
	}
	p.net = &net
}

func cut(width, height, across, down int) []image.Rectangle {
	var tiles []image.Rectangle
	for j := range down {
		for i := range across {
			tiles = append(tiles, image.Rect(i*width/across, j*height/down, (i+1)*width/across, (j+1)*height/down))
		}
	}
	return tiles
}

// regions returns the part of each tensor's plane that a tile of the outputs needs.
func (p *Plan) regions(tile image.Rectangle) []image.Rectangle {
	regions := make([]image.Rectangle, len(p.net.Layers)+1)
	for _, t := range p.net.Outputs() {
		regions[t] = tile
	}
	for i, layer := range slices.Backward(p.net.Layers) {
		out := regions[i+1]
		for slot, t := range layer.Inputs {
			var in image.Rectangle
			in.Min.Y, in.Max.Y = extent(layer.Along(slot, Y), out.Min.Y, out.Max.Y, p.sizes[Y][t])
			in.Min.X, in.Max.X = extent(layer.Along(slot, X), out.Min.X, out.Max.X, p.sizes[X][t])
			regions[t] = regions[t].Union(in)
		}
	}
	return regions
}

func (p *Plan) layout(tile image.Rectangle) layout {
	l := layout{p.regions(tile), make([]WindowTaps, len(p.net.Layers)+1)}
	for i, layer := range p.net.Layers {
		if op, ok := layer.Op.(*Window); ok {
			out, input := l.regions[i+1], layer.Inputs[0]
			l.taps[i+1] = WindowTaps{
				Max: op.Max,
				Y:   tapsOf(op.Axes[Y], out.Min.Y, out.Max.Y, p.sizes[Y][input]),
				X:   tapsOf(op.Axes[X], out.Min.X, out.Max.X, p.sizes[X][input]),
			}
		}
	}
	return l
}

// tapsOf returns the taps of outputs [from, to).
func tapsOf(r Resampler, from, to, in int) [][]Tap {
	taps, all := make([][]Tap, to-from), make([]Tap, 0, 4*(to-from))
	for o := range taps {
		known := len(all)
		all = r.Reads(all, from+o, in)
		taps[o] = slices.Clip(all[known:])
	}
	return taps
}

// extent returns the range of inputs that outputs [first, end) read. It is never empty, so no plane is.
func extent(r Resampler, first, end, in int) (from, to int) {
	from = in
	var taps []Tap
	for o := first; o < end; o++ {
		taps = r.Reads(taps[:0], o, in)
		for _, tap := range taps {
			from, to = min(from, int(tap.At)), max(to, int(tap.At)+1)
		}
	}
	if to == 0 {
		return 0, 1
	}
	return from, to
}

// peakBytes returns the most memory that is live at once while a tile runs.
func (p *Plan) peakBytes(tile image.Rectangle, steps []step) int {
	regions := p.regions(tile)
	bytes := func(t Tensor) int { return 4 * regions[t].Dx() * regions[t].Dy() * p.net.Channels(t) }
	live, peak := 0, 0
	for _, step := range steps {
		if !step.deliver {
			live += len(step.slices) * bytes(step.tensor)
		}
		peak = max(peak, live)
		for _, done := range step.frees {
			live -= bytes(done.tensor)
		}
	}
	return peak
}

// MultiplyAdds returns the work of the convolutions over the whole volume, done directly.
func (p *Plan) MultiplyAdds() float64 {
	return p.work(image.Rect(0, 0, p.dims[X], p.dims[Y]), p.sizes[Z])
}

// MultiplyAddsOf is like [Plan.MultiplyAdds] for some slices, which ascend, and all that they need.
func (p *Plan) MultiplyAddsOf(wanted []int) float64 {
	planes := make([]int, len(p.sizes[Z]))
	for _, step := range p.schedule(p.net.Outputs(), wanted, nil, 1) {
		planes[step.tensor] += len(step.slices)
	}
	return p.work(image.Rect(0, 0, p.dims[X], p.dims[Y]), planes)
}

// work counts the multiply-adds of a tile, for so many planes of each tensor.
func (p *Plan) work(tile image.Rectangle, planes []int) (multiplyAdds float64) {
	for t, region := range p.regions(tile)[1:] {
		if conv, ok := p.net.Layers[t].Op.(*Conv); ok {
			multiplyAdds += float64(len(conv.Weights)) * float64(planes[t+1]*region.Dx()*region.Dy())
		}
	}
	return multiplyAdds
}

package train

import (
	"math"
	"math/rand/v2"

	"voxroom/config"
	"voxroom/internal/nn"
)

// dice is a seeded source of the draws that augmentation needs.
type dice struct{ *rand.Rand }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// magnitude draws evenly on a logarithmic scale.
func (d dice) magnitude(low, high float64) float64 {
	return math.Exp(d.between(math.Log(low), math.Log(high)))
}

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) sign() int { return 2*d.IntN(2) - 1 }

// pick draws one of n things, whose shares add up to 1.
func (d dice) pick(n int, share func(i int) float64) (i int) {
	for left := d.Float64() - share(0); left > 0 && i < n-1; left -= share(i) {
		i++
	}
	return i
}

// crop cuts a box of dims (z, y, x) out of a subject, about a voxel. Beyond its edges the subject is
// reflected. Analysis takes a scan's axes as they are stored, so the box lies any way round: mirrored,
// turned in its plane, and along any axis if the voxels are near enough cubes.
func (s *subject) crop(d dice, centre int32, dims [3]int, values []float32, labels []uint8) {
	size, spacing := s.Grid.Dims, s.Grid.Spacing()
	axes := [3]int{0, 1, 2} // the subject's, along the crop's x, y and z
	if longest := max(spacing[0], spacing[1], spacing[2]); longest < 1.5*min(spacing[0], spacing[1], spacing[2]) && min(size[0], size[1], size[2]) >= 16 {
		normal := d.IntN(3)
		axes = [3]int{(normal + 1) % 3, (normal + 2) % 3, normal}
	}
	strides := [3]int{1, size[0], size[0] * size[1]}
	var middle [3]int
	for i, axis := range axes {
		middle[i] = int(centre) / strides[axis] % size[axis]
	}
	offset := func(i, at int) int { return nn.Reflect(at, size[axes[i]]) * strides[axes[i]] }

	// Interpolation smooths the grain, so half of the crops do without.
	sin, cos := math.Sincos(float64(d.IntN(4)) * math.Pi / 2)
	if sin, cos = math.Round(sin), math.Round(cos); d.chance(0.5) {
		zoom := d.magnitude(0.8, 1.25)
		sin, cos = math.Sincos(d.between(0, 2*math.Pi))
		sin, cos = sin*zoom, cos*zoom
	}
	mirror, onwards, slices := d.sign(), d.sign(), make([]int, dims[nn.Z])
	for z := range slices {
		slices[z] = offset(2, middle[2]+onwards*(z-len(slices)/2))
	}
	// The voxel may lie anywhere in the crop's middle half, so that its place there tells nothing.
	fromX, fromY := dims[nn.X]/4+d.IntN(dims[nn.X]/2), dims[nn.Y]/4+d.IntN(dims[nn.Y]/2)

	reach, n, area := 2*max(dims[nn.X], dims[nn.Y]), s.Channels, dims[nn.X]*dims[nn.Y]
	columns, rows := make([]int, 2*reach), make([]int, 2*reach)
	for i := range columns {
		columns[i], rows[i] = offset(0, middle[0]+i-reach), offset(1, middle[1]+i-reach)
	}
	for y := range dims[nn.Y] {
		for x := range dims[nn.X] {
			across, down := float64(mirror*(x-fromX)), float64(y-fromY)
			u, v := float64(reach)+cos*across-sin*down, float64(reach)+sin*across+cos*down
			i, j := int(u), int(v)
			right, below, nearest := float32(u)-float32(i), float32(v)-float32(j), columns[int(u+0.5)]+rows[int(v+0.5)]
			for z, slice := range slices {
				at := z*area + y*dims[nn.X] + x
				labels[at] = s.labels[slice+nearest]
				upper, lower := slice+rows[j], slice+rows[j+1]
				for c := range n {
					a, b := s.Values[(upper+columns[i])*n+c], s.Values[(lower+columns[i])*n+c]
					a += right * (s.Values[(upper+columns[i+1])*n+c] - a)
					b += right * (s.Values[(lower+columns[i+1])*n+c] - b)
					values[at*n+c] = a + below*(b-a)
				}
			}
		}
	}
}

// shade changes each channel's contrast and brightness by as much as scans still differ after their normalisation.
func shade(d dice, values []float32, channels int, method string) {
	contrast, brightness := 0.15, 0.06
	switch method {
	case config.Hounsfield:
		contrast, brightness = 0.02, 0.01
	case config.Median:
		contrast, brightness = 0.22, 0.025
	}
	for c := range channels {
		gain, shift := float32(math.Exp(contrast*d.NormFloat64())), float32(brightness*d.NormFloat64())
		for i := c; i < len(values); i += channels {
			values[i] = gain*(values[i]-0.5) + 0.5 + shift
		}
	}
}

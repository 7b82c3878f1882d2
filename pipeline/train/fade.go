package train

import "voxroom/internal/nn"

// fadeSoftness is the share that a voxel takes of its neighbour as the edge of a faded class is blurred.
const fadeSoftness = 0.6

// fade draws one class of a crop towards the tone of the background, by up to a share of its
// contrast. A few patients do not show how faint a lesion can be.
func (c *cropped) fade(d dice, most float64) {
	class, share, n := uint8(1+d.IntN(len(c.priors)-1)), float32(most*d.Float64()), c.InputChannels
	all := d.chance(0.3)
	tones, count := make([]float32, n), float32(0)
	for i, label := range c.labels {
		if c.faded[i] = 0; label == class || all && label != 0 && label != unknown {
			c.faded[i] = 1
		} else if label == 0 {
			count++
			for channel, v := range c.clean[i*n:][:n] {
				tones[channel] += (v - tones[channel]) / count
			}
		}
	}
	if count == 0 {
		return
	}
	// A sharp edge would give the labels away.
	width := c.dims[nn.X]
	for _, along := range [][2]int{{1, width}, {width, width * c.dims[nn.Y]}} {
		sweep(len(c.faded), along[0], along[1], func(i, from int) { c.faded[i] += fadeSoftness * (c.faded[from] - c.faded[i]) })
	}
	for i, weight := range c.faded {
		for channel, tone := range tones {
			c.clean[i*n+channel] += share * min(1.5*weight, 1) * (tone - c.clean[i*n+channel])
		}
	}
}

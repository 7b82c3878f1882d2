package explore

import "voxroom/internal/structure"

// MaskLayer is a mask as it is drawn.
type MaskLayer struct {
	Mask *structure.Mask
	Layer
	Outline bool // it is not filled on slices
	Mark    bool // it is a stroke: nearly opaque, with no outline
}

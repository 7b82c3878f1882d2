package explore

import "voxroom/internal/structure"

// MaskLayer is a mask as it is drawn.
type MaskLayer struct {
	Mask *structure.Mask
	Layer
	Outline bool // no fill on slices
	Mark    bool // a stroke, which is painted nearly opaque and has no outline
}

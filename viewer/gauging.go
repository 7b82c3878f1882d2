package viewer

import (
	"slices"

	"voxroom/internal/explore"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/structure"
	"voxroom/viewer/slice"
)

// gauged is what has been measured of a mask.
type gauged struct {
	scan    *slice.Scan
	mask    *structure.Mask
	shape   explore.Shape
	whole   quantify.Figures
	objects []quantify.Figures
}

// Figures returns a structure's figures, in all and for each connected object from the largest on.
// Unless they are fresh, they are those from before its last change.
func (l *KeptList) Figures(k *Kept) (whole quantify.Figures, objects []quantify.Figures, fresh bool) {
	g := k.gauged
	return g.whole, g.objects, g.mask == k.Mask && g.scan == l.r.Scan
}

// gauge measures the next structure whose figures are out of date.
func (l *KeptList) gauge() {
	scan, all := l.r.Scan, l.All()
	for _, k := range l.all {
		if k.gauged.scan != scan {
			k.gauged.scan = nil // so that its voxels can be freed
		}
	}
	n := slices.IndexFunc(all, func(k *Kept) bool { return k.gauged.mask != k.Mask || k.gauged.scan != scan })
	if l.gauging || l.drawing || l.learning || n < 0 || scan.Missing() > 0 {
		return
	}
	l.gauging = true
	k, g, s := all[n], gauged{scan: scan, mask: all[n].Mask}, l.r.session
	s.active.Go(func() {
		g.shape, g.whole, g.objects = explore.ShapeOf(scan.Volume, g.mask), quantify.Whole(scan.Volume, g.mask), quantify.Objects(scan.Volume, g.mask)
		s.post(s.ctx, func() { k.gauged, l.gauging = g, false })
	})
}

package viewer

import (
	"errors"
	"slices"

	"voxroom/internal/explore"
	"voxroom/internal/explore/edit"
	"voxroom/internal/explore/strokes"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// The strokes around all structures are one class, and each structure's own are another.
const (
	aroundClass = 1
	firstClass  = 2
	maxClasses  = 256 - firstClass
)

var aroundColour = explore.Colour{0.62, 0.66, 0.72}

// learner teaches a classifier the strokes of all structures that have any, as they change.
type learner struct {
	learning bool
	pupil    *pupil
}

// pupil belongs to the goroutine that learns, while there is one.
type pupil struct {
	scan       *slice.Scan
	atlas      *explore.Atlas
	classifier *strokes.Classifier
}

// Classes returns the structures that have strokes.
func (l *KeptList) Classes() []*Kept {
	return slices.DeleteFunc(l.All(), func(k *Kept) bool { return !k.Learning() })
}

// Surrounded reports whether there are strokes around the structures, without which none is learnt.
func (l *KeptList) Surrounded() bool {
	return slices.ContainsFunc(l.Classes(), func(k *Kept) bool { return k.Around.Count() > 0 })
}

// marks returns the strokes to draw.
func (l *KeptList) marks() (layers []explore.MaskLayer) {
	for _, k := range l.Classes() {
		if l.mode == Strokes && !k.Hidden {
			layers = append(layers,
				explore.MaskLayer{Mask: k.Around, Layer: explore.Layer{Colour: aroundColour}, Mark: true},
				explore.MaskLayer{Mask: k.Inside, Layer: k.Layer, Mark: true})
		}
	}
	return layers
}

// stroke marks voxels as a structure's or as around it, in place of any other mark. With no
// structure it only erases. All classes are then learnt again.
func (l *KeptList) stroke(voxels *structure.Mask, own *Kept, around bool) {
	classes := l.Classes()
	if own != nil && !own.Learning() {
		if len(classes) >= maxClasses {
			l.failed(errors.New("no more structures can have strokes until the others are finished"))
			return
		}
		l.Change(own, func(c *Content) { c.Draft = c.Seeded(l.r.Scan.Grid().Spacing()) })
		classes = slices.DeleteFunc(l.All(), func(k *Kept) bool { return !k.Learning() && k != own })
	}
	l.change(classes, func(k *Kept) {
		inside, outside := k.Inside.Subtract(voxels), k.Around.Subtract(voxels)
		if k == own && around {
			outside = outside.Union(voxels)
		} else if k == own {
			inside = inside.Union(voxels)
		}
		k.Draft = k.Stroked(inside, outside)
	})
}

// Refine gives a structure strokes that follow its boundary, unless it has some, and turns to the strokes.
func (l *KeptList) Refine(k *Kept) {
	if l.keeping || l.learning {
		return
	}
	l.keeping = true
	s, before, spacing := l.r.session, k.Draft, l.r.Scan.Grid().Spacing()
	s.work(l.series, func() func() {
		seeded := before.Seeded(spacing)
		return func() {
			if l.keeping = false; k.Draft == before && l.holds(k) && s.Reading == l.r && !l.drawing {
				l.r.History.Together(false, func() {
					if !k.Learning() { // its strokes would change the others
						l.finish()
					}
					l.Change(k, func(c *Content) { c.Draft = seeded })
				})
				l.TakeStrokes()
				l.selected = k
			}
		}
	})
}

// TakeStrokes turns to the strokes, and takes up their brush.
func (l *KeptList) TakeStrokes() {
	l.SetMode(Strokes)
	l.r.session.Tool = &Brush{}
}

// Finish drops all strokes, so that their structures stay as they are, and turns to the list.
// It does nothing while they are being learnt.
func (l *KeptList) Finish() {
	if !l.learning {
		l.finish()
		l.SetMode(List)
	}
}

func (l *KeptList) finish() { l.change(l.Classes(), func(k *Kept) { k.Draft = k.Finished() }) }

// ShowRichestSlices moves the crosshair to the slices of highest entropy, once they are found.
func (l *KeptList) ShowRichestSlices() {
	if !l.Ready() || l.searching {
		return
	}
	l.searching = true
	r, s, scan, atlas := l.r, l.r.session, l.r.Scan, l.r.Structures().Atlas
	s.active.Go(func() {
		at := strokes.RichestSlices(atlas.Grid, atlas.Codes)
		s.post(s.ctx, func() {
			if l.searching = false; r.Scan == scan && !l.drawing {
				r.MoveTo(at)
			}
		})
	})
}

// learn starts on the strokes if they have changed. The slices at the crosshair are shown first.
func (l *KeptList) learn() {
	classes := l.Classes()
	if classes = classes[:min(len(classes), maxClasses)]; len(classes) == 0 && !l.learning {
		l.pupil = nil
	}
	if l.learning || l.drawing || !l.Ready() || !slices.ContainsFunc(classes, func(k *Kept) bool { return k.Stale && !k.awaited }) {
		return
	}
	r, s := l.r, l.r.session
	if atlas := r.Structures().Atlas; l.pupil == nil || l.pupil.scan != r.Scan || l.pupil.atlas != atlas {
		l.pupil = &pupil{scan: r.Scan, atlas: atlas}
	}
	drafts := make([]edit.Draft, len(classes))
	for n, k := range classes {
		drafts[n] = k.Draft
	}
	// A result is dropped if the strokes have changed again meanwhile.
	apply := func(take func(n int, k *Kept)) {
		for n, k := range classes {
			if k.removed || k.Inside != drafts[n].Inside || k.Around != drafts[n].Around {
				return
			}
		}
		for n, k := range classes {
			take(n, k)
		}
	}
	l.learning = true
	p, crosshair := l.pupil, r.Crosshair
	s.work(l.series, func() func() {
		found, err := p.learn(drafts, crosshair, func(planes *structure.Mask, found []*structure.Mask) {
			previews := make([]*structure.Mask, len(drafts))
			for n, d := range drafts {
				previews[n] = d.Learnt(found[n]).Mask.Intersect(planes).Union(d.Mask.Subtract(planes))
			}
			s.post(s.ctx, func() {
				apply(func(n int, k *Kept) {
					if k.Mask == drafts[n].Mask {
						k.preview = previews[n]
					}
				})
			})
		})
		return func() {
			l.learning = false
			l.failed(err)
			apply(func(n int, k *Kept) {
				if k.preview, k.Stale = nil, false; err == nil {
					k.Draft = k.Learnt(found[n])
				}
				l.save(k)
			})
			l.update() // the user may have left this series with a later stroke still to learn
		}
	})
}

// learn returns what each draft's strokes give. Before that, it gives early the same on three planes.
// Until there are strokes both in and around, a structure is just its strokes.
func (p *pupil) learn(drafts []edit.Draft, crosshair volume.Vec, early func(planes *structure.Mask, found []*structure.Mask)) (found []*structure.Mask, err error) {
	if p.classifier == nil {
		if p.classifier, err = strokes.New(p.scan.Volume, p.atlas.Analysis, p.atlas.Codes, strokes.Options{Surrounding: aroundClass}); err != nil {
			return nil, err
		}
	}
	header, grid := &p.scan.Header, p.scan.Grid()
	marks, around, inside := map[uint8]*structure.Mask{}, structure.Empty(header.Dims), structure.Empty(header.Dims)
	for n, d := range drafts {
		marks[uint8(firstClass+n)], around, inside = d.Inside.OnGrid(header), around.Union(d.Around), inside.Union(d.Inside)
		found = append(found, d.Inside)
	}
	marks[aroundClass] = around.Subtract(inside).OnGrid(header)
	p.classifier.Match(marks)
	segmentation, err := p.classifier.Segment()
	if errors.Is(err, strokes.ErrOneClass) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	within := func(boxes ...structure.Box) []*structure.Mask {
		masks := slices.Repeat([]*structure.Mask{structure.Empty(grid.Dims)}, len(drafts))
		for _, box := range boxes {
			for class, mask := range segmentation.Masks(box) {
				masks[class-firstClass] = masks[class-firstClass].Union(mask)
			}
		}
		for n := range masks {
			masks[n] = masks[n].FromGrid(header)
		}
		return masks
	}
	var boxes [3]structure.Box
	planes := structure.Empty(grid.Dims)
	for axis, at := range voxelAt(grid, crosshair) {
		boxes[axis].High = grid.Dims
		boxes[axis].Low[axis], boxes[axis].High[axis] = at, at+1
		planes = planes.Union(structure.FromBox(grid.Dims, boxes[axis]))
	}
	early(planes.FromGrid(header), within(boxes[:]...))
	return within(structure.Box{High: grid.Dims}), nil
}

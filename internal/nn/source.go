package nn

// Source fills dst with the voxels of a volume from (x, y, z) on along the row, channel fastest.
// Several goroutines may call it at once.
type Source func(dst []float32, x, y, z int)

// SourceOf reads a volume of dims (z, y, x) that lies in values: channel fastest, then x, y and z.
func SourceOf(values []float32, dims [3]int) Source {
	channels := len(values) / (dims[Z] * dims[Y] * dims[X])
	return func(dst []float32, x, y, z int) { copy(dst, values[((z*dims[Y]+y)*dims[X]+x)*channels:]) }
}

// Rows fills dst with row y of a plane, counted from its Rect.Min, channel fastest.
// Several goroutines may call it at once.
type Rows func(dst []float32, y int)

// RowsOf reads a plane that lies in values, row by row.
func RowsOf(values []float32) Rows {
	return func(dst []float32, y int) { copy(dst, values[y*len(dst):]) }
}

// reflection makes a region of the input, which is the volume reflected at its edges.
type reflection struct {
	plan   *Plan
	source Source
	region Plane
	// Columns [first, end) of the region, counted from its corner, lie in the volume. The others are mirrors.
	first, end int
	mirrors    []mirror
}

// mirror is a column of the region and the one whose values it has, which may lie beyond the region.
type mirror struct{ column, image int }

func (p *Plan) reflection(source Source, region Plane) *reflection {
	from, width := region.Rect.Min.X-p.lead[X], region.Rect.Dx()
	r := &reflection{plan: p, source: source, region: region, first: max(-from, 0), end: min(p.dims[X]-from, width)}
	for column := range width {
		if column < r.first || column >= r.end {
			r.mirrors = append(r.mirrors, mirror{column, Reflect(from+column, p.dims[X]) - from})
		}
	}
	return r
}

func (r *reflection) rows(z int) Rows {
	p, channels := r.plan, r.region.Channels
	from, z := r.region.Rect.Min.X-p.lead[X], Reflect(z-p.lead[Z], p.dims[Z])
	return func(dst []float32, y int) {
		y = Reflect(r.region.Rect.Min.Y+y-p.lead[Y], p.dims[Y])
		if r.first < r.end {
			r.source(dst[r.first*channels:r.end*channels], from+r.first, y, z)
		}
		for _, m := range r.mirrors {
			switch {
			case m.image < r.first || m.image >= r.end:
				r.source(dst[m.column*channels:][:channels], from+m.image, y, z)
			case channels == 1:
				dst[m.column] = dst[m.image]
			default:
				copy(dst[m.column*channels:][:channels], dst[m.image*channels:])
			}
		}
	}
}

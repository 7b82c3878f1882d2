package cpu

// matrix is the right side of a product, cut into strips of columns that the kernels take.
type matrix struct {
	columns int
	strips  []strip
	// bias and slopes are applied to the product. They are at least as long as the narrowest strip.
	bias, slopes []float32
}

type strip struct {
	*panel
	first  int // column
	values []float32
	stride int
	ahead  []float32 // the weights that are used next, if they will not be in the cache; else nil
}

// strips covers the columns. The last strip overlaps the one before it rather than overhang, and
// so repeats a few results; only a matrix narrower than every panel is overhung.
func (s *isa) strips(columns int) []strip {
	var strips []strip
	first := 0
	for i := range s.panels {
		for p := &s.panels[i]; first+p.width <= columns; first += p.width {
			strips = append(strips, strip{panel: p, first: first})
		}
	}
	if narrowest := &s.panels[len(s.panels)-1]; first < columns {
		strips = append(strips, strip{panel: narrowest, first: max(columns-narrowest.width, 0)})
	}
	return strips
}

// pack copies a row-major matrix so that each strip is contiguous. Bias and slopes may be nil.
func (s *isa) pack(values []float32, columns int, bias, slopes []float32) *matrix {
	m := &matrix{columns: columns, strips: s.strips(columns)}
	depth := len(values) / columns
	for i := range m.strips {
		strip := &m.strips[i]
		strip.values, strip.stride = aligned(depth*strip.width), strip.width
		for k := range depth {
			copy(strip.values[k*strip.width:][:strip.width], values[k*columns+strip.first:(k+1)*columns])
		}
	}
	width := max(columns, m.strips[0].width)
	m.bias = aligned(width)
	copy(m.bias, bias)
	if slopes != nil {
		m.slopes = aligned(width)
		copy(m.slopes, slopes)
	}
	return m
}

// view is like pack with no bias, but leaves the values where they are if it can.
func (s *isa) view(values []float32, columns int) *matrix {
	m := &matrix{columns: columns, strips: s.strips(columns), bias: make([]float32, columns)}
	if m.strips[0].width > columns {
		return s.pack(values, columns, nil, nil)
	}
	for i := range m.strips {
		m.strips[i].values, m.strips[i].stride = values[m.strips[i].first:], columns
	}
	return m
}

// rows is a matrix in memory that it shares with others.
type rows struct {
	values []float32
	stride int
}

func (r rows) from(row, column int) []float32 { return from(r.values, row*r.stride+column) }

// multiply sets count rows of c to prelu(a·m + bias + residual), as [gemmPlain] defines it.
func (m *matrix) multiply(w *worker, c, a rows, offsets []int32, residual rows, count int) {
	if width := m.strips[0].width; width > m.columns {
		wide := matrix{columns: width, strips: m.strips, bias: m.bias}
		product := rows{w.output.get(count * width), width}
		wide.multiply(w, product, a, offsets, rows{}, count)
		for i := range count {
			for n, x := range product.from(i, 0)[:m.columns] {
				c.values[i*c.stride+n] = activate(x, n, m.slopes, residual.from(i, 0))
			}
		}
		return
	}
	for i := range m.strips {
		s := &m.strips[i]
		done := 0
		for _, block := range s.blocks {
			if count-done < block.rows {
				continue
			}
			n := (count - done) / block.rows * block.rows
			block.run(c.from(done, s.first), a.from(done, 0), s.values, s.ahead, m.bias[s.first:], from(m.slopes, s.first),
				residual.from(done, s.first), offsets, n, c.stride, a.stride, s.stride, residual.stride)
			done += n
		}
	}
}

// consecutive returns the offsets of an ordinary row of n values.
func consecutive(n int) []int32 {
	offsets := make([]int32, n)
	for i := range offsets {
		offsets[i] = int32(i)
	}
	return offsets
}

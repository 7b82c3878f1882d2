package export

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"voxroom/internal/analysis"
	"voxroom/internal/api"
	"voxroom/internal/explore/mesh"
	"voxroom/internal/volume"
)

// writeSTL writes binary STL. The format has no units or axes, so the title says what they are;
// 3D Slicer reads "SPACE=LPS" there.
func writeSTL(w io.Writer, m *mesh.Mesh, series string, known volume.Known) error {
	space := "SPACE=LPS; mm"
	switch {
	case !known.Scaled:
		space = "column, row, slice; voxels"
	case !known.Oriented:
		space = "column, row, slice; mm"
	}
	title := fmt.Appendf(nil, "%-80.80s", "voxroom "+series+"; "+space)
	if _, err := w.Write(binary.LittleEndian.AppendUint32(title, uint32(len(m.Triangles)))); err != nil {
		return err
	}
	var facet [50]byte
	put := func(n int, value float32) { binary.LittleEndian.PutUint32(facet[4*n:], math.Float32bits(value)) }
	for _, triangle := range m.Triangles {
		p := m.Corners(triangle)
		normal := p[1].Sub(p[0]).Cross(p[2].Sub(p[0]))
		scale := 1 / max(normal.Norm(), 1e-100)
		for axis := range 3 {
			put(axis, float32(scale*normal[axis]))
			put(3+axis, float32(p[0][axis]))
			put(6+axis, float32(p[1][axis]))
			put(9+axis, float32(p[2][axis]))
		}
		if _, err := w.Write(facet[:]); err != nil {
			return err
		}
	}
	return nil
}

// Previews is what is shown of an analysis, and not yet kept as structures.
type Previews struct {
	Series string
	Grid   volume.Grid
	Codes  []byte
	// Members holds the codes of each surface.
	Members [][analysis.MaxCodes]bool
}

// Write is like [Set.Write], for STL. The surfaces are those of the analysis's own grid.
func (p *Previews) Write(ctx context.Context, trail Auditor, dir string, finish mesh.Finish) (folder string, err error) {
	return inNewFolder(dir, p.Series+"-preview", func(out draft) error {
		if err := trail.RecordExport(ctx, p.Series, api.Export{Format: string(STL)}); err != nil {
			return err
		}
		index := mesh.NewCodes(p.Grid, p.Codes)
		for n := range p.Members {
			surface, err := index.Surface(&p.Members[n], finish)
			if err == nil {
				err = out.file(fmt.Sprint(n+1, ".stl"), func(w io.Writer) error { return writeSTL(w, surface, p.Series, p.Grid.Known) })
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

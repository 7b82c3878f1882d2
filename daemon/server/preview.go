package server

import (
	"net/http"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

// previewSide is enough for a worklist, and too little to read a scan by.
const previewSide = 128

// preview serves every nth pixel of the slice that a viewer opens on. It is no viewing.
func (s *Server) preview(w http.ResponseWriter, r *http.Request, _ peer) error {
	h, err := s.Store.Header(volumeOf(r))
	if err != nil {
		return err
	}
	array, err := s.Store.OpenVolume(volumeOf(r), volume.SamplesSuffix)
	if err != nil {
		return err
	}
	defer array.Close()
	k := h.Dims[2] / 2
	if h.Flat {
		k = 0
	}
	stepI, stepJ := (h.Dims[0]+previewSide-1)/previewSide, (h.Dims[1]+previewSide-1)/previewSide
	firstI, firstJ, pixel := (h.Dims[0]-1)%stepI/2, (h.Dims[1]-1)%stepJ/2, h.Channels*h.Type.Size()

	p := api.Preview{Header: h}
	small, g := &p.Header, h.Geometry
	small.Dims = [3]int{(h.Dims[0]-1)/stepI + 1, (h.Dims[1]-1)/stepJ + 1, 1}
	small.Geometry = volume.Geometry{
		Column: g.Column.Scale(float64(stepI)), Row: g.Row.Scale(float64(stepJ)),
		Origins: []volume.Vec{g.Position(float64(firstI), float64(firstJ), k)}, Known: g.Known,
	}
	small.Rescale, small.Sources = []volume.Rescale{h.SliceRescale(k)}, nil
	row := make([]byte, h.Dims[0]*pixel)
	for j := firstJ; j < h.Dims[1]; j += stepJ {
		if _, err := array.ReadAt(row, int64((k*h.Dims[1]+j)*len(row))); err != nil {
			return err
		}
		for i := firstI; i < h.Dims[0]; i += stepI {
			p.Samples = append(p.Samples, row[i*pixel:][:pixel]...)
		}
	}
	return answer(w, p, nil)
}

package store

import (
	"encoding/json"
	"errors"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// carry moves works of one series to its current revision, and flags those whose volume differs there.
// What is stored stays as it was drawn, so no number of revisions wears a mask down.
func (s *Store) carry(works []Work) error {
	successors := map[api.VolumeRef]successor{}
	for i := range works {
		w := &works[i]
		from := w.Ref()
		to, known := successors[from]
		if !known {
			var err error
			if to, err = s.successorOf(from); err != nil {
				return err
			}
			successors[from] = to
		}
		w.Revision, w.Volume, w.Review = to.Revision, to.Index, w.Review || to.differs
		if to.differs && (w.Mask != nil || w.Kind == Measurement) {
			if err := s.carryContent(w, from, to); err != nil {
				return err
			}
		}
	}
	return nil
}

// carryContent goes by patient position, unless the same images have been given another place, as
// when a mirrored header is corrected. Work then stays on its pixels.
func (s *Store) carryContent(w *Work, from api.VolumeRef, to successor) (err error) {
	before, beforeErr := s.placement(from)
	after, afterErr := s.placement(to.VolumeRef)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	samePixels := to.sameImages && before.Dims == after.Dims
	if w.Kind == Measurement && samePixels && before.Grid() != after.Grid() {
		w.Fields, err = movePoints(w.Fields, before.Grid(), after.Grid())
	}
	if w.Kind == Measurement || samePixels {
		return err
	}
	var mask structure.Mask
	if err := mask.UnmarshalBinary(w.Mask); err != nil {
		return err
	}
	if carried := mask.Carry(before, after); carried != &mask {
		w.State = nil // it counts in the old voxels
		w.Mask, err = carried.MarshalBinary()
	}
	return err
}

// movePoints puts a measurement on the same voxels of another grid.
func movePoints(fields []byte, from, to volume.Grid) ([]byte, error) {
	var m api.Measurement
	var all map[string]any
	if err := errors.Join(json.Unmarshal(fields, &m), json.Unmarshal(fields, &all)); err != nil {
		return nil, err
	}
	for n, p := range m.Points {
		m.Points[n] = to.ToPatient(from.ToVoxel(p))
	}
	var normal volume.Vec // it maps by the inverse transpose
	for axis, row := range to.Inverse() {
		normal = normal.Add(row.Scale(m.Normal.Dot(from.Steps[axis])))
	}
	if all["points"] = m.Points; normal.Norm() > 0 {
		all["normal"] = normal.Unit()
	}
	return json.Marshal(all)
}

// placement returns a volume's size and geometry.
func (s *Store) placement(ref api.VolumeRef) (*volume.Header, error) {
	var h volume.Header
	err := s.db.QueryRow(`SELECT columns, rows, slices, geometry FROM volumes JOIN geometries g USING (series, revision)
		WHERE series = ? AND revision = ? AND number = ? AND g.volume = number`, ref.Series, ref.Revision, ref.Index).
		Scan(&h.Dims[0], &h.Dims[1], &h.Dims[2], fromJSON{&h.Geometry})
	return &h, notFound(err)
}

// successor is what has become of a volume.
type successor struct {
	api.VolumeRef
	differs    bool // in values or geometry; one that was only rebuilt does not
	sameImages bool // in the same order
}

// successorOf returns the volume of the current revision that has most of a volume's images. A late
// time point can shift the numbers, so the same number only breaks ties.
func (s *Store) successorOf(ref api.VolumeRef) (successor, error) {
	next := successor{VolumeRef: ref}
	if err := s.db.QueryRow(`SELECT revision FROM series WHERE id = ?`, ref.Series).Scan(&next.Revision); err != nil || next.Revision == ref.Revision {
		return next, notFound(err)
	}
	before, beforeErr := s.imagesByVolume(ref)
	after, afterErr := s.imagesByVolume(next.VolumeRef)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return next, err
	}
	own := setOf(before[ref.Index], func(im image) image { return im })
	places := setOf(before[ref.Index], func(im image) uint64 { return im.which })
	most := -1
	for index, images := range after {
		shared := 0
		for _, im := range images {
			if own[im] {
				shared += 2
			} else if im.which != 0 && places[im.which] { // with corrected pixels
				shared++
			}
		}
		if shared > most || shared == most && index == ref.Index {
			most, next.Index = shared, index
		}
	}
	next.sameImages = slices.Equal(before[ref.Index], after[next.Index])
	err := s.db.QueryRow(`SELECT count(DISTINCT digest) > 1 FROM volumes WHERE series = ? AND (revision, number) IN (VALUES (?, ?), (?, ?))`,
		ref.Series, ref.Revision, ref.Index, next.Revision, next.Index).Scan(&next.differs)
	return next, err
}

func (s *Store) imagesByVolume(ref api.VolumeRef) (volumes [][]image, err error) {
	var encoded []byte
	if err := s.db.QueryRow(`SELECT images FROM revisions WHERE series = ? AND number = ?`, ref.Series, ref.Revision).Scan(&encoded); err != nil {
		return nil, notFound(err)
	}
	images, depth := decodeImages(encoded), 0
	err = each(s.db, []any{&depth}, func() { volumes, images = append(volumes, images[:depth]), images[depth:] },
		`SELECT slices FROM volumes WHERE series = ? AND revision = ? ORDER BY number`, ref.Series, ref.Revision)
	if err == nil && ref.Index >= len(volumes) {
		err = ErrNotFound // erased meanwhile
	}
	return volumes, err
}

func (t *transaction) recordGeometry(ref api.VolumeRef, g volume.Geometry) {
	t.exec(`INSERT INTO geometries (series, revision, volume, geometry) VALUES (?, ?, ?, ?)`, ref.Series, ref.Revision, ref.Index, t.json(g))
}

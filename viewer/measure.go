package viewer

import (
	"fmt"
	"math"

	"voxroom/internal/api"
	"voxroom/internal/explore/quantify"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// readout returns a shape's figures, a line each. The shape may lack its last point.
func readout(s *slice.Scan, shape api.Shape, points []volume.Vec, unit string) []string {
	switch {
	case shape == api.Length:
		return []string{quantify.Length(points[1].Sub(points[0]).Norm(), s.Geometry.Known)}
	case len(points) < 3:
		return nil
	case shape == api.Angle:
		a, b := points[0].Sub(points[1]), points[2].Sub(points[1])
		return []string{fmt.Sprintf("%.1f°", math.Atan2(a.Cross(b).Norm(), a.Dot(b))*180/math.Pi)}
	}
	e := ellipse{points[0], points[1].Sub(points[0]), points[2].Sub(points[0])}
	var lines []string
	for channel, name := range map[int][]string{1: {""}, 3: {"R", "G", "B"}}[s.Channels] {
		if v := e.values(s, channel); v.count > 0 && s.Missing() == 0 {
			lines = append(lines, join(" ", name, "Mean", quantify.Number(v.mean), unit, " SD", quantify.Number(math.Sqrt(v.squares/v.count))))
			if name == "" {
				lines = append(lines, fmt.Sprintf("Min %s  Max %s", quantify.Number(v.least), quantify.Number(v.most)))
			}
		}
	}
	return append(lines, "Area "+area(math.Pi*e.a.Cross(e.b).Norm(), s.Geometry.Known))
}

func area(mm2 float64, known volume.Known) string {
	if !known.Scaled {
		return quantify.Number(mm2) + " pixels"
	}
	unit := quantify.LengthUnit(math.Sqrt(mm2), known)
	return quantify.Number(mm2/unit.Size/unit.Size) + " " + unit.Name + "²"
}

// ellipse is the points centre + x·a + y·b with x² + y² ≤ 1.
type ellipse struct{ centre, a, b volume.Vec }

func (e ellipse) at(radians float64) volume.Vec {
	sin, cos := math.Sincos(radians)
	return e.centre.Add(e.a.Scale(cos)).Add(e.b.Scale(sin))
}

// spread sums values up by Welford's method. squares holds their squared deviations from the mean.
type spread struct{ count, mean, squares, least, most float64 }

func (s *spread) add(value float64) {
	if s.count++; s.count == 1 {
		s.least, s.most = value, value
	}
	deviation := value - s.mean
	s.mean += deviation / s.count
	s.squares, s.least, s.most = s.squares+deviation*(value-s.mean), min(s.least, value), max(s.most, value)
}

// values sums up the voxels whose centres lie in the ellipse. On a plane that runs askew to the
// voxels it takes the nearest to each of an even lattice of points. No value is interpolated.
func (e ellipse) values(s *slice.Scan, channel int) (sum spread) {
	normal := e.a.Cross(e.b)
	if normal.Norm() == 0 {
		return sum
	}
	normal = normal.Unit()
	across := s.Geometry.Row.Cross(normal)
	if math.Abs(s.Geometry.Row.Unit().Dot(normal)) > math.Abs(s.Geometry.Column.Unit().Dot(normal)) {
		across = s.Geometry.Column.Cross(normal)
	}
	axes := [2]volume.Vec{across.Unit(), normal.Cross(across).Unit()}
	anchor := s.Anchor(e.centre, normal)
	var first, last, pitch [2]float64
	for n, axis := range axes {
		low, high := s.Span(axis)
		reach, middle, start := math.Hypot(e.a.Dot(axis), e.b.Dot(axis)), e.centre.Dot(axis), anchor.Dot(axis)
		pitch[n] = s.Pitch(axis)
		first[n], last[n] = math.Floor((max(middle-reach, low)-start)/pitch[n]), math.Ceil((min(middle+reach, high)-start)/pitch[n])
	}
	anchor = anchor.Add(normal.Scale(e.centre.Sub(anchor).Dot(normal)))
	inverse := volume.Grid{Steps: [3]volume.Vec{e.a, e.b, normal}}.Inverse()
	for v := first[1]; v <= last[1]; v++ {
		for u := first[0]; u <= last[0]; u++ {
			p := anchor.Add(axes[0].Scale(u * pitch[0])).Add(axes[1].Scale(v * pitch[1]))
			if x, y := inverse[0].Dot(p.Sub(e.centre)), inverse[1].Dot(p.Sub(e.centre)); x*x+y*y > 1 {
				continue
			}
			if i, j, k, ok := s.Voxel(p); ok {
				if value := s.Value(i, j, k, channel); volume.Finite(value) {
					sum.add(value)
				}
			}
		}
	}
	return sum
}

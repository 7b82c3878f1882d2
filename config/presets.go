package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"voxroom/internal/preset"
	"voxroom/internal/volume"
)

// checkPresets checks the opening view and the named structures.
func (m *Model) checkPresets(d *document) {
	d.oneOf("view.mode", cmp.Or(m.View.Mode, preset.Standouts), preset.Modes)
	d.oneOf("view.from", cmp.Or(m.View.From, preset.Sides[0]), preset.Sides)
	d.require(m.View.Tilt >= -90 && m.View.Tilt <= 90, "view.tilt", "%v is out of range; write degrees from -90 to 90", m.View.Tilt)
	d.oneOf("view.cut", cmp.Or(m.View.Cut, preset.Cuts[0]), preset.Cuts)
	d.require(m.View.Mode != preset.Structures || slices.ContainsFunc(m.Structures, func(s preset.Structure) bool { return s.Shown }),
		"view.mode", "there would be nothing to see; write shown = true under one of the [[structures]]")
	var names []string
	for i := range m.Structures {
		s, key := &m.Structures[i], fmt.Sprintf("structures.%d.", i+1)
		names = append(names, s.Name)
		d.require(distinct(names), key+"name", `give each structure a name of its own, such as name = "Liver"`)
		_, ok := s.RGB()
		d.require(ok, key+"colour", `write red, green and blue in hexadecimal, such as colour = "#e8d8b0"`)
		s.Opacity = cmp.Or(s.Opacity, 1)
		d.require(s.Opacity > 0 && s.Opacity <= 1, key+"opacity", "%v is out of range; write a share of up to 1, such as 0.3", s.Opacity)
		if len(s.Classes) == 0 {
			s.Classes = nil
		}
		if s.Organ != "" {
			d.oneOf(key+"organ", s.Organ, preset.Organs)
			d.require(s.Classes == nil && s.Low == nil && s.High == nil && s.Scale == "", key+"organ", "an organ takes neither classes nor a range; remove those")
			continue
		}
		if s.Classes == nil {
			checkRange(d, key, s)
			continue
		}
		d.require(s.Low == nil && s.High == nil && s.Scale == "", key+"classes", "give either classes or a range, not both")
		d.require(!s.Shown || !m.Research, key+"shown", "research output stays hidden until it is asked for; remove this")
		for _, class := range s.Classes {
			d.require(slices.Contains(m.Classes, class), key+"classes", "%q is not among the model's classes (%s)", class, strings.Join(m.Classes, ", "))
		}
	}
}

func checkRange(d *document, key string, s *preset.Structure) {
	d.require(s.Low != nil || s.High != nil, key+"low", `say which voxels: a range such as low = 200, or classes = ["liver"]`)
	d.oneOf(key+"scale", cmp.Or(s.Scale, preset.Scales[0]), preset.Scales)
	perCent := s.Scale == preset.Percentile || s.Scale == preset.OfMaximum
	for i, end := range []*float64{s.Low, s.High} {
		if name := []string{"low", "high"}[i]; end != nil {
			d.require(volume.Finite(*end), key+name, "write a number, or leave it out for an open end")
			d.require(!perCent || !(*end < 0 || *end > 100), key+name, "with scale %q, write per cent from 0 to 100", s.Scale)
		}
	}
	d.require(s.Low == nil || s.High == nil || !(*s.Low >= *s.High), key+"high", "it is not above low; write the larger value here")
}

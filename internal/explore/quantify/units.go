package quantify

import (
	"math"
	"strconv"
	"strings"

	"voxroom/internal/volume"
)

// Unit is a name for a multiple of the millimetre, or of the cubic millimetre.
type Unit struct {
	Name string
	Size float64
}

// LengthUnit returns the unit that suits a length of patient space.
func LengthUnit(mm float64, known volume.Known) Unit {
	switch {
	case !known.Scaled:
		return Unit{"voxels", 1}
	case mm > 0 && mm < 0.9995e-3:
		return Unit{"nm", 1e-6}
	case mm > 0 && mm < 0.09995:
		return Unit{"µm", 1e-3}
	}
	return Unit{"mm", 1}
}

// VolumeUnit returns the unit that suits a volume of patient space.
func VolumeUnit(mm3 float64, known volume.Known) Unit {
	switch {
	case !known.Scaled:
		return Unit{"voxels", 1}
	case mm3 > 0 && mm3 < 1e-12:
		return Unit{"nm³", 1e-18}
	case mm3 > 0 && mm3 < 1e-3:
		return Unit{"µm³", 1e-9}
	case mm3 < 100:
		return Unit{"mm³", 1}
	}
	return Unit{"mL", 1e3}
}

// Length writes a length of patient space in a unit that suits it.
func Length(mm float64, known volume.Known) string { return LengthUnit(mm, known).write(mm) }

// Bulk writes a volume of patient space in a unit that suits it.
func Bulk(mm3 float64, known volume.Known) string { return VolumeUnit(mm3, known).write(mm3) }

func (u Unit) write(value float64) string { return Number(value/u.Size) + " " + u.Name }

// Number writes a value with three significant digits, or more before the point.
func Number(value float64) string {
	size := math.Abs(value)
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if size >= 100 && size < 1e10 {
		text = strconv.FormatFloat(value, 'f', 0, 64)
	}
	if size == 0 {
		return "0"
	}
	return strings.Replace(text, "-", "−", 1)
}

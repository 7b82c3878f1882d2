package volume

// InHounsfield reports whether values, taken evenly from a CT that names no unit, are Hounsfield
// units. Some of them then lie as far below zero as fat and air do. None does once a converter has
// lost the intercept, nor in MR or PET. Padding, which lies lower still, says nothing.
func InHounsfield[F float32 | float64](values []F) bool {
	const padding, fat, oneIn = -1100, -40, 200
	low := 0
	for _, value := range values {
		if value > padding && value < fat {
			low++
		}
	}
	return low > len(values)/oneIn
}

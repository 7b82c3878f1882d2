package nn

// Download copies a plane into its place in a slice of the given width, in which the channel is
// fastest, then x, then y.
func Download(backend Backend, slice []float32, width int, src Plane) error {
	pixels := make([]int32, src.Pixels())
	for i := range pixels {
		pixels[i] = int32(i)
	}
	values := make([]float32, len(pixels)*src.Channels)
	if err := backend.Gather(values, src, pixels); err != nil {
		return err
	}
	line := src.Rect.Dx() * src.Channels
	for row := range src.Rect.Dy() {
		copy(slice[((src.Rect.Min.Y+row)*width+src.Rect.Min.X)*src.Channels:][:line], values[row*line:])
	}
	return nil
}

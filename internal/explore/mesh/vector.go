package mesh

//go:generate go run ./generate -out kernels_amd64.s -stubs kernels_amd64.go -pkg mesh

// These are nil unless the processor has them. Each does as its plain twin, for one word or cube or more.
var (
	// pickVector reads 64 codes for each word.
	pickVector func(words []uint64, codes []byte, tables *[3][16]byte)
	// connectVector writes 16 indices for each cube, of which the next cube overwrites any too many.
	connectVector func(triangles [][3]uint32, cubes []uint8, steps *[256][40]uint32, on *[8]uint32) int
)

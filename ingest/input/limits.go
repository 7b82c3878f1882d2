package input

// The limits on input. docs/formats.md states them.
const (
	MaxSide         = 1<<15 - 1 // columns, rows or slices; the most that NIfTI-1 can hold
	MaxVoxels       = 1 << 31   // in one volume
	MaxVolumeBytes  = 8 << 30
	MaxVolumes      = 20_000 // in one series
	MaxSeriesBytes  = 64 << 30
	MaxSeriesImages = 500_000 // files, or slices

	MaxMembers      = 200_000 // in one archive
	MaxArchiveDepth = 2       // an archive of archives
	MaxArchiveBytes = 64 << 30
	// MaxExpansion bounds unpacked over packed bytes, for an archive that unpacks to more than
	// expansionFloor. Scans give 2 to 5; blank label volumes give more, and stay below the floor.
	MaxExpansion   = 200
	expansionFloor = 1 << 30
)

// MaxUnpacked returns the most bytes that a file of the given size may unpack to.
func MaxUnpacked(packed int64) int64 { return max(expansionFloor, MaxExpansion*packed) }

// CheckSize refuses count volumes of the given size if they pass a limit. Call it before allocating.
func CheckSize(dims [3]int, voxelBytes, count int) error {
	if side := max(dims[0], dims[1], dims[2]); side > MaxSide {
		return Refuse("a side of %d voxels is past the limit of %d", side, MaxSide)
	}
	voxels := dims[0] * dims[1] * dims[2]
	switch {
	case voxels > MaxVoxels:
		return Refuse("%d × %d × %d voxels are past the limit of %d in a volume", dims[0], dims[1], dims[2], MaxVoxels)
	case voxels*voxelBytes > MaxVolumeBytes:
		return Refuse("a volume of %d MiB is past the limit of %d GiB", voxels*voxelBytes>>20, MaxVolumeBytes>>30)
	case count > MaxVolumes:
		return Refuse("the series is past the limit of %d volumes", MaxVolumes)
	case voxels*voxelBytes*count > MaxSeriesBytes:
		return Refuse("a series of %d GiB is past the limit of %d GiB", voxels*voxelBytes*count>>30, MaxSeriesBytes>>30)
	}
	return nil
}

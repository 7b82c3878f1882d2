package export

import (
	"fmt"
	"math"
	"slices"

	"voxroom/ingest/nifti"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// labelFiles returns the file that holds each structure's number. A voxel has room for one, so a
// structure goes into the first file in which it overlaps no other.
func (s *Set) labelFiles() (files []string) {
	var taken []*structure.Mask
	for _, one := range s.Structures {
		n := slices.IndexFunc(taken, func(m *structure.Mask) bool { return m.Intersect(one.Voxels).Count() == 0 })
		if n < 0 {
			n, taken = len(taken), append(taken, structure.Empty(s.Volume.Dims))
		}
		taken[n] = taken[n].Union(one.Voxels)
		if n == 0 {
			files = append(files, "labels.nii.gz")
		} else {
			files = append(files, fmt.Sprintf("labels-%d.nii.gz", n+1))
		}
	}
	return files
}

// writeLabels writes on the grid that convert gives the scan.
func (s *Set) writeLabels(out draft) error {
	files := s.labelFiles()
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		sampleType, paint := volume.Uint8, paintMask[uint8]
		if len(files) > math.MaxUint8 {
			sampleType, paint = volume.Uint16, paintMask[uint16]
		}
		labels := volume.New(s.Volume.Grid(), sampleType)
		for n, one := range s.Structures {
			if files[n] == file {
				paint(labels, one.Voxels.OnGrid(&s.Volume.Header), n+1)
			}
		}
		if err := nifti.Write(out.path(file), labels); err != nil {
			return err
		}
	}
	return nil
}

func paintMask[T uint8 | uint16](labels *volume.Volume, mask *structure.Mask, number int) {
	for row := range mask.Rows() {
		line := volume.Samples[T](labels.Slice(row.K))[row.J*labels.Dims[0]:]
		for _, run := range row.Runs {
			for i := run.Start; i < run.End; i++ {
				line[i] = T(number)
			}
		}
	}
}

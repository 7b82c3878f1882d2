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
		sampleType, paint := volume.Uint8, paintSlice[uint8]
		if len(files) > math.MaxUint8 {
			sampleType, paint = volume.Uint16, paintSlice[uint16]
		}
		masks := map[int]*structure.Mask{} // by number; they do not overlap
		for n, one := range s.Structures {
			if files[n] == file {
				masks[n+1] = one.Voxels.OnGrid(&s.Volume.Header)
			}
		}
		err := nifti.WriteSlices(out.path(file), s.Volume.Grid(), sampleType, func(samples []byte, k int) {
			for number, mask := range masks {
				paint(samples, mask, k, number)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func paintSlice[T uint8 | uint16](samples []byte, mask *structure.Mask, k, number int) {
	bounds := mask.Bounds()
	if k < bounds.Low[2] || k >= bounds.High[2] {
		return
	}
	for j := bounds.Low[1]; j < bounds.High[1]; j++ {
		line := volume.Samples[T](samples)[j*mask.Dims()[0]:]
		for _, run := range mask.Row(j, k) {
			for i := run.Start; i < run.End; i++ {
				line[i] = T(number)
			}
		}
	}
}

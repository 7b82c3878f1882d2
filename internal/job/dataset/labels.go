package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"voxroom/config"
	"voxroom/ingest/input"
	"voxroom/internal/job/labels"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
	"voxroom/pipeline/train"
)

// readLabels gives each label of a file to the class that has its value, or in a DICOM segmentation its name.
func (f Finder) readLabels(ctx context.Context, scan *train.Scan, identity volume.Identity, path string, only []string) error {
	header := scan.Volumes[0].Header
	// The recipe is the user's word that the two belong together.
	found, err := labels.Read(ctx, labels.Request{File: input.Path(path), Scan: header, Identity: identity, Trust: true, MayBeEmpty: true})
	if err != nil {
		return err
	}
	if len(found.Structures) > 0 && found.Structures[0].Review {
		f.Warn(path, "nothing in the file shows that it is this scan's, or which way round it lies")
	}
	for _, warning := range found.Warnings {
		f.Warn(path, warning)
	}
	marked := structure.Empty(header.Dims)
	scan.Masks, scan.Unknown = make([]*structure.Mask, len(f.Recipe.Classes)), marked
	for class, name := range f.Recipe.Classes[1:] {
		if only == nil || slices.Contains(only, name) {
			scan.Masks[class+1] = marked
		}
	}
	for i, s := range found.Structures {
		mask := new(structure.Mask)
		if err := mask.UnmarshalBinary(s.Mask); err != nil {
			return err
		}
		class, label := f.classWith(found.Values[i]), fmt.Sprint("the value ", found.Values[i])
		if found.Named { // segments are numbered anew in each file
			class, label = f.classOf(s.Name), fmt.Sprintf("the name %q", s.Name)
		}
		if err := f.assign(scan, class, label, mask); err != nil {
			return err
		}
		marked = marked.Union(mask)
	}
	if class := f.classWith(0); class != 0 {
		return f.assign(scan, class, "the value 0", structure.Where(header.Dims, func(i, j, k int) bool { return !marked.At(i, j, k) }))
	}
	return nil
}

// assign adds voxels to a class. For -1 it does as the recipe says of other labels.
func (f Finder) assign(scan *train.Scan, class int, label string, mask *structure.Mask) error {
	switch others := f.Recipe.Training.Others; {
	case class < 0 && others == "":
		return fmt.Errorf("no class has %s; give it to one, or write others = %q or %q under [training]", label, config.Background, config.Unlabelled)
	case class < 0 && others == config.Unlabelled:
		scan.Unknown = scan.Unknown.Union(mask)
	case class > 0 && scan.Masks[class] == nil:
		return fmt.Errorf("it marks %q, which its [[scans]] table leaves out of only", f.Recipe.Classes[class])
	case class > 0:
		scan.Masks[class] = scan.Masks[class].Union(mask)
	}
	return nil
}

// classWith returns the class that a value in a label file stands for, or -1.
func (f Finder) classWith(value int) int {
	for class := range f.Recipe.Classes {
		if slices.Contains(f.Recipe.Values(class), value) {
			return class
		}
	}
	return -1
}

// classOf returns the class of a name as people type it, or -1.
func (f Finder) classOf(name string) int {
	return slices.IndexFunc(f.Recipe.Classes, func(class string) bool { return strings.EqualFold(class, strings.TrimSpace(name)) })
}

package labels

import (
	"testing"

	"voxroom/internal/volume"
)

func TestAFileGivesOnlyTheWordsThatNameNoOne(t *testing.T) {
	for _, c := range []struct{ file, patient, want string }{
		{"kidney_left", "", "kidney_left"},
		{"rib_right_12", "", "rib_right_12"},
		{"vertebrae_L5", "", "vertebrae_L5"},
		{"Portal vein and splenic vein", "", "Portal vein and splenic vein"},
		{"Parotid_L", "", "Parotid_L"},
		{"Smith_John_liver", "", "liver"},
		{"JohnSmithLeftKidney", "", "Left Kidney"},
		{"smithliver", "", ""},
		{"Oliver", "", ""},
		{"O'Hare, Anna L. - lesions", "", "lesions"},
		{"White_white_matter", "", "white matter"},
		{"liver_4711", "", "liver"},
		{"liver_12.3.1961", "", "liver"},
		{"7_liver_S123456", "", "liver"},
		{"山田_tumour", "", "tumour"},
		{"liver😀", "", "liver"},
		{"Colon_Maria_spleen", "COLÓN^MARÍA", "spleen"},
		{"lung", "Lung^Wei", ""},
		{"Müller:/volumes/labels/mito", "", "labels mito"},
	} {
		if got := anonymousName(c.file, volume.Identity{PatientName: c.patient}); got != c.want {
			t.Errorf("%q gives %q, want %q", c.file, got, c.want)
		}
	}
}

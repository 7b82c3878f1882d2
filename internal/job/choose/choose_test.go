package choose

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/corpus"
	"voxroom/internal/volume"
)

const common = `network = "builtin:general"
normalisation.method = "none"
`

var modelFiles = map[string]string{
	"lesion": common + `types = ["mr-brain-t1", "mr-brain-t2"]
requires = ["skull-stripped", "co-registered"]
channels = [
	{ name = "t1", types = ["mr-brain-t1"], unless = ["gd", "t1gd"] },
	{ name = "t1gd", types = ["mr-brain-t1"], words = ["gd", "t1gd"] },
	{ name = "t2", types = ["mr-brain-t2"] },
]`,
	"fusion": common + `types = ["ct-limb", "pet"]
channels = [{ name = "ct" }, { name = "pet" }]`,
}

func newChooser(t *testing.T) Chooser {
	t.Helper()
	dir := t.TempDir()
	for name, text := range modelFiles {
		if err := os.WriteFile(filepath.Join(dir, name+".toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	models, err := config.LoadModels(dir)
	if err != nil {
		t.Fatal(err)
	}
	return Chooser{Models: models, Classifier: classifier.BuiltIn()}
}

var (
	grid        = synth.AxialGrid([3]int{50, 56, 46}, volume.Vec{3.5, 3.5, 3.5})
	ann, bob    = volume.Vec{68, 84, 62}, volume.Vec{70, 80, 64}
	annsBrain   = ProfileOf(synth.Brain(grid, ann, 500, false))
	bobsBrain   = ProfileOf(synth.Brain(grid, bob, 500, false))
	maskedHead  = ProfileOf(synth.Brain(grid, ann, 500, true))
	shiftedGrid = func(mm float64) volume.Grid { g := grid; g.Origin[0] += mm; return g }
)

func series(study, description, volumeType string, p *Profile) *Series {
	return &Series{Profile: p, ID: description, Study: study, Identity: volume.Identity{Description: description}, Type: volumeType}
}

// verdict sums up a choice as "model channel channel: note".
func verdict(c Chooser, s *Series, all []*Series) string {
	choice := c.Choose(s, all)
	text := choice.Model.Name
	for _, channel := range choice.Channels {
		text += " " + channel.ID
	}
	return text + ": " + choice.Note
}

func TestChannelsAreGatheredOrTheReasonGiven(t *testing.T) {
	c := newChooser(t)
	t1, gd, t2 := series("a", "MPRAGE", "mr-brain-t1", annsBrain), series("a", "MPRAGE +Gd", "mr-brain-t1", annsBrain), series("a", "TSE", "mr-brain-t2", annsBrain)
	otherFrame := series("a", "TSE", "mr-brain-t2", annsBrain)
	otherFrame.Identity.FrameUID = "2.25.1"
	const alone = "mr-brain-t1 MPRAGE: lesion was not used: "
	for want, study := range map[string][]*Series{
		"lesion MPRAGE MPRAGE +Gd TSE: ":                             {t1, t2, series("b", "TSE 2", "mr-brain-t2", annsBrain), gd},
		alone + "no series of the study fits its channel t1gd or t2": {t1, series("b", "TSE", "mr-brain-t2", annsBrain)},
		"lesion MPRAGE MPRAGE +Gd T2 odd: ":                          {t1, gd, series("a", "T2 odd", "other", annsBrain), series("a", "ADC", "other", annsBrain)},
		alone + "2 series could be its channel t2":                   {t1, gd, t2, series("a", "TSE again", "mr-brain-t2", annsBrain)},
		alone + "it takes only skull-stripped brains":                {series("a", "MPRAGE", "mr-brain-t1", maskedHead), gd, t2},
		alone + "no series of the study fits its channel t2":         {t1, gd, series("a", "TSE", "mr-brain-t2", maskedHead)},
		alone + "its channels t1 and t2 are not co-registered": {
			t1, gd, series("a", "TSE", "mr-brain-t2", ProfileOf(synth.Brain(shiftedGrid(5), ann, 500, false))),
		},
		alone + "its channels t1 and t2 have different frames of reference": {t1, gd, otherFrame},
	} {
		if got := verdict(c, study[0], study); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	if got := verdict(c, t2, []*Series{gd, t2, t1}); got != "lesion MPRAGE MPRAGE +Gd TSE: " {
		t.Errorf("for the last channel: %q", got)
	}
}

func TestAskingForAModelDoesNotLiftWhatItRequires(t *testing.T) {
	c := newChooser(t)
	c.TrustFolders = true
	study := []*Series{series("a", "t1", "mr-brain-t1", maskedHead), series("a", "gd", "mr-brain-t1", maskedHead), series("a", "t2", "mr-brain-t2", maskedHead)}
	study[0].Model, _ = c.Models.Named("lesion")
	if got := verdict(c, study[0], study); !strings.HasPrefix(got, "mr-brain-t1 t1: lesion was not used") {
		t.Errorf("got %q", got)
	}
}

func TestFilesNamedOnlyForAChannelAreJoinedByTheirOutlines(t *testing.T) {
	c := newChooser(t)
	for _, test := range []struct {
		name, folder string
		last         *Profile
		joined       bool
	}{
		{"T2.nii.gz", "x", annsBrain, true},
		{"t2.nii.gz", "x", bobsBrain, false},
		{"t2.nii.gz", "y", annsBrain, false},
		{"bob_t2.nii.gz", "x", annsBrain, false},
	} {
		files := []*Series{series("1", "t1.nii", "mr-brain-t1", annsBrain), series("2", "t1gd.nii", "mr-brain-t1", annsBrain), series("3", test.name, "mr-brain-t2", test.last)}
		files[0].Folder, files[1].Folder, files[2].Folder = "x", "x", test.folder
		got := verdict(c, files[0], files)
		if strings.HasPrefix(got, "lesion ") != test.joined || strings.Contains(got, "another patient's") != (test.last == bobsBrain) {
			t.Errorf("%s/%s: %q", test.folder, test.name, got)
		}
	}
}

func TestChannelsOnOtherGridsAreMatchedByPosition(t *testing.T) {
	c := newChooser(t)
	on := func(g volume.Grid) *Profile { return &Profile{Grid: g} }
	ct := series("a", "low-dose CT", "ct-limb", on(grid))
	for want, petGrid := range map[string]volume.Grid{
		"fusion low-dose CT PET: ":    shiftedGrid(20),
		"different parts":             shiftedGrid(900),
		"has no place in the patient": volume.IndexGrid(grid.Dims),
	} {
		if got := verdict(c, ct, []*Series{series("a", "PET", "pet", on(petGrid))}); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// The result would lie on other voxels than the PET's.
	if got := verdict(c, series("a", "PET", "pet", on(shiftedGrid(20))), []*Series{ct}); !strings.HasPrefix(got, "pet PET: ") || !strings.Contains(got, "of the ct series") {
		t.Errorf("got %q", got)
	}

	files := []*Series{series("1", "ct.nii", "ct-limb", on(grid)), series("2", "pet.nii", "pet", on(grid))}
	files[0].Folder, files[1].Folder = "x", "x"
	for _, c.TrustFolders = range []bool{false, true} {
		if got := verdict(c, files[0], files); strings.HasPrefix(got, "fusion ") != c.TrustFolders {
			t.Errorf("vouched for: %v: %q", c.TrustFolders, got)
		}
	}
}

func TestAnOutlineFollowsThePatientAndNotTheStorage(t *testing.T) {
	flipped := grid
	flipped.Origin, flipped.Steps[1] = grid.ToPatient(volume.Vec{0, float64(grid.Dims[1] - 1), 0}), grid.Steps[1].Scale(-1)
	if overlap := ProfileOf(synth.Brain(flipped, ann, 90, false)).Brain.overlap(annsBrain.Brain); overlap != 1 {
		t.Errorf("the outlines overlap by %v", overlap)
	}
}

func TestOnlyBrainsCountAsSkullStripped(t *testing.T) {
	stripped := []string{"labelled/brain-tumour/TCIA02_135/flair", "labelled/brain-tumour/TCIA01_378/flair", "types/mr-brain-t1/stroke"}
	var outlines []*Outline
	for _, name := range append(slices.Clone(stripped), "types/mr-brain-t1/ms-01", "types/mr-brain-flair/ms-20", "types/mr-brain-t2/vtk-head", "labelled/sarcoma/STS_024/mr") {
		v, err := nifti.ReadFile(corpus.Path(t, name+".nii.gz"))
		if err != nil {
			t.Fatal(err)
		}
		if outlines = append(outlines, ProfileOf(v).Brain); (outlines[len(outlines)-1] != nil) != slices.Contains(stripped, name) {
			t.Errorf("%s is misjudged", name)
		}
	}
	if overlap := outlines[0].overlap(outlines[1]); overlap >= registered {
		t.Errorf("two patients in one atlas space overlap by %v", overlap)
	}
}

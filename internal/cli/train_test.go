package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/cli"
	"voxroom/internal/volume"
	"voxroom/pipeline/train"
)

const lesionRecipe = `classes = ["rest", "lesion"]
channels = [{ name = "a" }, { name = "b" }]
normalisation = { method = "percentile", low = 0.5, high = 99.5 }
training = { steps = 80, batch = 2, rate = 0.03, widths = [8, 8], hold_out = ["p2"], others = "unlabelled" }
labels = { lesion = [5] }
scans = [{ each = "patients", images = ["a.nii", "b.nii"], labels = "labels.nii" }]
`

// writePatients makes scans in which only the ball that is bright in both channels is a lesion.
// The second channel and the labels are stored mirrored.
func writePatients(t *testing.T, dir string) (recipe string) {
	grid := synth.AxialGrid([3]int{48, 32, 16}, volume.Vec{1, 1, 1})
	mirrored := grid
	mirrored.Origin, mirrored.Steps[0] = grid.ToPatient(volume.Vec{47, 0, 0}), grid.Steps[0].Scale(-1)
	for patient := range 3 {
		ball := func(x float64, value int16) func(p volume.Vec) int16 {
			return func(p volume.Vec) int16 {
				if p.Sub(grid.ToPatient(volume.Vec{x, float64(10 + 5*patient), 8})).Norm() < 6.5 {
					return value
				}
				return 0
			}
		}
		two := func(a, b func(volume.Vec) int16) func(volume.Vec) int16 {
			return func(p volume.Vec) int16 { return a(p) + b(p) }
		}
		folder := filepath.Join(dir, "patients", fmt.Sprint("p", patient))
		must(t, os.MkdirAll(folder, 0o700))
		must(t, nifti.Write(folder+"/a.nii", fill(grid, two(ball(8, 100), ball(24, 100)))))
		must(t, nifti.Write(folder+"/b.nii", fill(mirrored, two(ball(8, 100), ball(40, 100)))))
		must(t, nifti.Write(folder+"/labels.nii", fill(mirrored, two(ball(8, 5), ball(40, int16(9*(patient%2)))))))
	}
	recipe = filepath.Join(dir, "lesion.toml")
	must(t, os.WriteFile(recipe, []byte(lesionRecipe), 0o600))
	return recipe
}

func TestTrainThenEvaluateOnAnUnseenPatient(t *testing.T) {
	dir := t.TempDir()
	recipe := writePatients(t, dir)
	var results [2]struct {
		Scans []struct {
			Patient string
			Scores  []train.Score
		}
		Mean []train.Score
	}
	for i, command := range []string{"train", "evaluate"} {
		var stdout, stderr bytes.Buffer
		if status := cli.Main([]string{command, recipe, "--json"}, &stdout, &stderr); status != 0 {
			t.Fatalf("%s: status %d: %s", command, status, &stderr)
		}
		must(t, json.Unmarshal(stdout.Bytes(), &results[i]))
		if scans := results[i].Scans; len(scans) != 1 || scans[0].Patient != "p2" || *scans[0].Scores[0].Dice < 0.9 || *scans[0].Scores[0].Node < 0.9 {
			t.Fatalf("%s: %s", command, &stdout)
		}
	}
	s := results[1].Mean[0]
	if *s.Dice != *results[0].Mean[0].Dice || math.Abs(*s.VOC-*s.Dice/(2-*s.Dice)) > 1e-9 || math.Abs(2 / *s.Dice - 1 / *s.Precision - 1 / *s.Recall) > 1e-9 {
		t.Errorf("the figures disagree: %v, %v, %v, %v", *s.Dice, *s.VOC, *s.Precision, *s.Recall)
	}
	if left, _ := filepath.Glob(dir + "/trained/*"); len(left) != 2 {
		t.Errorf("the run left %v", left)
	}
}

func TestTrainNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	recipe := writePatients(t, dir)
	must(t, os.MkdirAll(dir+"/taken", 0o700))
	must(t, os.WriteFile(dir+"/taken/lesion.toml", nil, 0o600))
	for _, c := range []struct{ old, new, out, want string }{
		{"", "", "taken", "exists; add --replace"},
		{"", "", ".", "would replace the recipe"},
		{`, others = "unlabelled"`, "", "new", "no class has the value 9"},
		{`"p2"`, `"p7"`, "new", `hold_out names "p7"`},
		{`"p2"`, `"p0", "p1", "p2"`, "new", "no scan to train on"},
		{`"b.nii"`, `"c.nii"`, "new", "p0/c.nii: no such file"},
		{`"lesion"]`, `"lesion", "cyst"]`, "new", `has the class "cyst"`},
	} {
		must(t, os.WriteFile(recipe, []byte(strings.Replace(lesionRecipe, c.old, c.new, 1)), 0o600))
		var stdout, stderr bytes.Buffer
		if status := cli.Main([]string{"train", recipe, "--out", filepath.Join(dir, c.out)}, &stdout, &stderr); status == 0 || !strings.Contains(stderr.String(), c.want) {
			t.Errorf("status %d: %s; want %q", status, &stderr, c.want)
		}
	}
}

package config

import (
	"path/filepath"
	"strings"
	"testing"
)

const liverRecipe = `classes = ["rest", "liver", "spleen"]
[normalisation]
method = "hounsfield"
low = -200
high = 300
[training]
steps = 10
[[scans]]
each = "patients"
images = ["ct.nii"]
labels = "labels.nii"
[labels]
liver = [5]
`

func TestRecipeMistakesNameTheirLineAndRemedy(t *testing.T) {
	load := func(text string) (*Recipe, error) {
		return LoadRecipe(filepath.Join(modelsFolder(t, map[string]string{"r.toml": text}), "r.toml"))
	}
	if r, err := load(liverRecipe); err != nil || r.Values(1)[0] != 5 || r.Values(2)[0] != 2 || r.Training.Rate == 0 {
		t.Fatalf("%+v, %v", r, err)
	}
	for _, c := range []struct{ old, new, want string }{
		{"steps", "stepz", "r.toml:7: training.stepz: no such key; did you mean \"steps\"?"},
		{"classes", "clases", "r.toml:1: clases: no such key; did you mean \"classes\"?"},
		{"steps = 10", "widths = [12, 16]", "r.toml:7: training.widths: write 2 to 5 multiples of 8"},
		{"steps = 10", `optimiser = "sgd"`, `r.toml:7: training.optimiser: write "adamw" or "adadelta"`},
		{"liver = [5]", "livre = [5]", `r.toml:13: labels.livre: no class is called "livre"`},
		{"liver = [5]", "liver = [2]", "the value 2 would mean both liver and spleen"},
		{"liver = [5]", "liver = 5", "r.toml:13: labels.liver: wrong kind of value; write a list in [brackets]"},
		{`["ct.nii"]`, `["a", "b"]`, "r.toml:10: scans.1.images: name 1, one for each channel"},
		{`each = "patients"`, "", "r.toml:8: scans.1.patient: write either patient"},
		{`"rest", "liver", "spleen"`, `"liver"`, "r.toml:1: classes: name the background"},
	} {
		if _, err := load(strings.Replace(liverRecipe, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestTheProjectsRecipesLoad(t *testing.T) {
	paths, _ := filepath.Glob("../pipeline/train/recipes/*.toml")
	for _, path := range paths {
		if _, err := LoadRecipe(path); err != nil {
			t.Error(err)
		}
	}
	if len(paths) == 0 {
		t.Error("there are none")
	}
}

package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"

	"voxroom/internal/preset"
)

const liverModel = `types = ["ct-body"]
network = "liver.onnx"
spacing = 1.2
classes = ["rest", "liver"]

[normalisation]
method = "hounsfield"
low = -200
high = 300

[[windows]]
name = "Liver"
center = 60
width = 160

[[windows]]
name = "Bone"
center = 400
width = 1800
`

func modelsFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	files["liver.onnx"] = "a network that refers to liver.weights"
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustLoadModels(t *testing.T, files map[string]string) *Models {
	t.Helper()
	models, err := LoadModels(modelsFolder(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return models
}

func TestEachBuiltInTypeHasItsOwnModel(t *testing.T) {
	models, err := LoadModels("")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range models.Types() {
		m := models.ForType(name)
		if m.Name != name && name != "other" || m.Description == "" || (m.View.Mode == "") != (name == "other") {
			t.Errorf("%s has the model %+v", name, m)
		}
		if ct := strings.HasPrefix(name, "ct-"); ct != (m.Normalisation.Method == Hounsfield) || ct && len(m.Windows) == 0 {
			t.Errorf("%s: normalisation %q, %d windows", name, m.Normalisation.Method, len(m.Windows))
		}
	}
	for _, name := range []string{"other", "", "unheard-of"} {
		if got := models.ForType(name).Name; got != GeneralModel {
			t.Errorf("type %q has model %q", name, got)
		}
	}
}

func TestFolderAddsAndReplacesModels(t *testing.T) {
	models := mustLoadModels(t, map[string]string{
		"liver.toml":   liverModel,
		"pet.toml":     strings.Replace(liverModel, `"ct-body"`, "", 1),
		"._liver.toml": "\x00\x05",
		"notes.txt":    "not a model",
		"old.toml.txt": "nor this",
	})
	if len(models.Overlooked) != 1 || filepath.Base(models.Overlooked[0]) != "old.toml.txt" {
		t.Errorf("overlooked: %v", models.Overlooked)
	}
	m := models.ForType("ct-body")
	if m.Name != "liver" || m.Spacing != 1.2 || m.Normalisation != (Normalisation{Hounsfield, -200, 300}) || m.Windows[1].Width != 1800 {
		t.Errorf("ct-body has %+v", m)
	}
	if data, err := fs.ReadFile(m.NetworkFiles()); err != nil || !strings.HasPrefix(string(data), "a network") {
		t.Errorf("network: %q, %v", data, err)
	}
	if _, ok := models.Named("ct-body"); !ok {
		t.Error("the built-in ct-body can no longer be named")
	}
	if got := models.ForType("pet").Name; got != GeneralModel {
		t.Errorf("pet.toml lists no type, yet type pet has model %q", got)
	}
	if got := builtIn().ForType("ct-body").Name; got != "ct-body" {
		t.Errorf("loading a folder changed the built-in set: %q", got)
	}
}

func TestMistakesNameFileLineKeyAndRemedy(t *testing.T) {
	const named = "[[structures]]\nname = 'Liver'\ncolour = '#a04030'\n"
	for _, c := range []struct {
		old, new    string
		line        int
		key, remedy string
	}{
		{"spacing =", "spaceing =", 3, "spaceing", "spacing"},
		{"[normalisation]\n", "[normalisation]\nspacing = 1\n", 7, "normalisation.spacing", "move it up"},
		{"[normalisation]\nmethod", "method", 6, "method", "the table normalisation"},
		{"spacing = 1.2", "new_types = ['CT liver']", 3, "new_types", "small letters"},
		{"spacing = 1.2", "requires = ['skull stripped']", 3, "requires", `did you mean "skull-stripped"`},
		{"spacing = 1.2", "channels = [{ name = 'a' }, { name = 'a' }]", 3, "channels.2.name", "name of its own"},
		{"spacing = 1.2", "view = { mode = 'structures' }", 3, "view.mode", "shown = true"},
		{"width = 1800\n", "width = 1\n" + named + "classes = ['lever']", 23, "structures.1.classes", "rest, liver"},
		{"width = 1800\n", "width = 1\n" + named + "scale = 'maximum'\nlow = 140", 24, "structures.1.low", "per cent"},
		{"width = 1800\n", "width = 1\n" + named + "organ = 'liver'", 23, "structures.1.organ", "brain"},
		{"width = 1800\n", "width = 1\n" + named + "organ = 'brain'\nlow = 1", 23, "structures.1.organ", "neither"},
		{"width = 1800\n", "width = 1\n" + named, 20, "structures.1.low", "say which voxels"},
		{"center = 400", "centre = 400", 18, "windows.centre", "name, center, width"},
		{"1.2", `"1.2 mm"`, 3, "spacing", "without quotes or unit"},
		{"1.2", "1,2", 3, "", "key = 1.5"},
		{"spacing = ", "spacing\u00a0= ", 3, "", `spacing\u00a0=`},
		{"width = 1800\n", "width = [\n", 19, "", "cannot read"},
		{"1.2", "3", 3, "spacing", "up to 1.5"},
		{"1.2", "nan", 3, "spacing", "up to 1.5"},
		{`["ct-body"]`, `"ct-body"`, 1, "types", "[brackets]"},
		{`"ct-body"`, `"ct-bdy"`, 1, "types", "ct-body, ct-head"},
		{"liver.onnx", "lost.onnx", 2, "network", "from this file's folder"},
		{`network = "liver.onnx"`, "", 0, "network", "missing"},
		{`"rest"`, `"liver"`, 4, "classes", "name of its own"},
		{"hounsfield", "HU", 7, "normalisation.method", `"hounsfield"`},
		{"hounsfield", "none", 8, "normalisation.low", "remove it"},
		{"hounsfield", "percentile", 8, "normalisation.low", "0 to 100"},
		{"low = -200\n", "", 6, "normalisation.low", "in HU"},
		{"high = 300", "high = -300", 9, "normalisation.high", "not above low"},
		{"width = 1800", "width = 0", 19, "windows.2.width", "above 0"},
	} {
		dir := modelsFolder(t, map[string]string{"liver.toml": strings.Replace(liverModel, c.old, c.new, 1)})
		_, err := LoadModels(dir)
		m, ok := errors.AsType[*Mistake](err)
		if !ok || m.File != filepath.Join(dir, "liver.toml") || m.Line != c.line || m.Key != c.key || !strings.Contains(m.Remedy, c.remedy) {
			t.Errorf("%s → %s: got %v", c.old, c.new, err)
		}
	}
}

func TestTwoFilesCannotServeOneType(t *testing.T) {
	_, err := LoadModels(modelsFolder(t, map[string]string{"a.toml": liverModel, "b.toml": liverModel}))
	if err == nil || !strings.Contains(err.Error(), "b.toml:1: types") || !strings.Contains(err.Error(), "a.toml") {
		t.Errorf("got %v", err)
	}
}

func TestHashFollowsContentAlone(t *testing.T) {
	hash := func(model, weights string) string {
		m, _ := mustLoadModels(t, map[string]string{"liver.toml": model, "liver.weights": weights}).Named("liver")
		sum, err := m.Hash()
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	want := hash(liverModel, "1")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(liverModel)
	for name, same := range map[string]string{
		"comment": "# ours\n" + liverModel,
		"Windows": "\uFEFF" + strings.ReplaceAll(liverModel, "\n", "\r\n"),
		"UTF-16":  utf16,
	} {
		if hash(same, "1") != want {
			t.Errorf("%s changed the hash", name)
		}
	}
	if hash(strings.Replace(liverModel, "1.2", "1.3", 1), "1") == want {
		t.Error("the spacing does not count")
	}
	if hash(liverModel, "2") == want {
		t.Error("the weights beside the network do not count")
	}
}

func TestAnEncodedModelReadsBack(t *testing.T) {
	full := &Model{
		Name: "m", Description: "All keys", Types: []string{"pet"}, Network: "liver.onnx", Spacing: 1, Normalisation: Normalisation{Percentile, 0, 99},
		Classes: []string{"rest", "lesion"}, Research: true, Requires: []string{CoRegistered}, View: preset.View{Mode: preset.MIP, Inverted: true},
		Channels: []Channel{{Name: "pet", Types: []string{"pet"}}, {Name: "ct", Words: []string{"low dose"}, Unless: []string{"scout"}}},
		Structures: []preset.Structure{
			{Name: "Lesion", Colour: "#ff8000", Opacity: 1, Classes: []string{"lesion"}},
			{Name: "Any", Colour: "#ffffff", Opacity: 0.5, Low: new(0.0), Scale: preset.OfMaximum},
		},
	}
	for _, want := range []*Model{full, {Name: "m", Network: "liver.onnx", Normalisation: Normalisation{Method: None}}} {
		text, err := toml.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := mustLoadModels(t, map[string]string{"m.toml": string(text)}).Named("m")
		if want.source = got.source; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v from\n%s", got, text)
		}
	}
}

func TestACopyOutlivesItsOriginals(t *testing.T) {
	models := mustLoadModels(t, map[string]string{
		"liver.toml": strings.Replace(liverModel, "types = [\"ct-body\"]", "new_types = ['ct-liver']", 1), "liver.weights": "1",
		"both.toml": "types = ['ct-liver']\nchannels = [{ name = 'a' }, { name = 'b' }]\n" + liverModel[strings.Index(liverModel, "network"):],
	})
	want, err := models.ForType("ct-liver").Hash()
	dir := t.TempDir()
	err = errors.Join(err, models.CopyTo(dir, func(path string, data []byte) error {
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}), os.RemoveAll(models.Dir))
	copied, loadErr := LoadModels(dir)
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	if got, err := copied.ForType("ct-liver").Hash(); got != want || len(copied.Conditional("ct-liver")) != 1 {
		t.Errorf("the hash is %s, want %s: %v", got, want, err)
	}
}

package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
)

// Recipe says how to train a model. It is that model's file, less the network, with more tables.
// With no classes it learns without labels.
type Recipe struct {
	Model
	Training Training      `toml:"training"`
	Scans    []RecipeScans `toml:"scans"`
	// Labels holds the values that stand for a class in label files. A class left out has its own number.
	Labels map[string][]int `toml:"labels"`
	// Regions are unions of classes, which are scored beside them.
	Regions map[string][]string `toml:"regions"`
}

// Training holds the settings of a run.
type Training struct {
	Architecture string `toml:"architecture"`
	// Widths are the channels at each depth of a U-Net.
	Widths []int `toml:"widths"`
	// Crop is the columns, rows and slices of a labelled U-Net's examples.
	Crop  []int `toml:"crop"`
	Steps int   `toml:"steps"`
	Batch int   `toml:"batch"`
	Seed  int   `toml:"seed"`
	// Rate is the highest learning rate.
	Optimiser string  `toml:"optimiser"`
	Rate      float64 `toml:"rate"`
	// Correction is the one that the model file chooses.
	Correction string `toml:"correction"`
	// HoldOut names the patients that are scored and not trained on. Nil leaves the choice to the seed.
	HoldOut []string `toml:"hold_out"`
	// Others says what a value in a label file is if no class has it. Left empty, it is a mistake.
	Others string `toml:"others"`
	// Fade is the most of a class's contrast that is taken away at random.
	Fade float64 `toml:"fade"`
	// Synthetic is the share of the examples that are random scenes, where there are no classes.
	Synthetic float64 `toml:"synthetic"`
}

// RecipeScans names one scan, or several of one layout.
type RecipeScans struct {
	Patient string   `toml:"patient"`
	Images  []string `toml:"images"` // one for each channel
	Labels  string   `toml:"labels"`
	// Each is a folder with one folder for each patient, from which Images and Labels are found.
	Each string `toml:"each"`
	// Only names the classes that these labels mark. The others may lie anywhere in the background.
	Only []string `toml:"only"`
	// Saved stands for the daemon's series that have a structure named after a class.
	Saved bool `toml:"saved"`
}

// The architectures and optimisers of a recipe.
const (
	UNet     = "u-net"
	PaperCNN = "cnn"
	AdamW    = "adamw"
	AdaDelta = "adadelta"
)

// What the values that no class has may be.
const (
	Background = "background"
	Unlabelled = "unlabelled"
)

const (
	maxTrainedClasses      = 255 // a byte also has to say "not known"
	maxBatch               = 64
	maxCrop, maxCropSlices = 256, 16
	maxWidth               = 256
)

// LoadRecipe reads a recipe and fills in its defaults.
func LoadRecipe(path string) (*Recipe, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("recipe: %w", err)
	}
	r := &Recipe{Model: blankModel(path), Training: Training{Architecture: UNet, Steps: 3000, Batch: 4, Seed: 1, Optimiser: AdamW, Correction: Fitted}}
	d, err := decodeDocument(path, data, r)
	if err != nil {
		return nil, err
	}
	r.check(d)
	d.require(r.Network == "", "network", "training makes the network; remove this line")
	d.require(r.Imbalance.Correction == "", "imbalance", "training fills this table; write correction under [training]")
	d.require(r.Normalisation.Method != None, "normalisation.method", "training needs values of about 0 to 1; write %q, %q or %q", Percentile, Median, Hounsfield)
	d.require(len(r.Classes) != 1 && len(r.Classes) <= maxTrainedClasses, "classes",
		`name the background and then 1 to %d classes, as in ["rest", "liver"]`, maxTrainedClasses-1)
	r.checkTraining(d)
	r.checkLabels(d)
	for i, scans := range r.Scans {
		r.checkScans(d, fmt.Sprintf("scans.%d.", i+1), scans)
	}
	return r, d.err()
}

// Inputs returns the number of the network's input channels.
func (m *Model) Inputs() int { return max(len(m.Channels), 1) }

func (r *Recipe) checkTraining(d *document) {
	t, labelled := &r.Training, len(r.Classes) > 0
	d.require(t.Architecture == UNet || t.Architecture == PaperCNN, "training.architecture", "write %q or %q", UNet, PaperCNN)
	d.require(t.Architecture != PaperCNN || labelled, "training.architecture", "the paper's CNN learns only from labels; name classes, or write %q", UNet)
	d.require(t.Architecture != PaperCNN || t.Widths == nil, "training.widths", "the paper's CNN has fixed widths; remove this line")
	if t.Widths == nil {
		t.Widths = []int{16, 32, 32, 32}
	}
	d.require(len(t.Widths) >= 2 && len(t.Widths) <= 5 && !slices.ContainsFunc(t.Widths, func(w int) bool { return w < 8 || w > maxWidth || w%8 != 0 }),
		"training.widths", "write 2 to 5 multiples of 8, up to %d, as in [16, 32, 64, 64]", maxWidth)
	d.require(t.Crop == nil || t.Architecture == UNet && labelled, "training.crop", "only a U-Net with classes takes one; remove this line")
	if t.Crop == nil {
		t.Crop = []int{80, 80, 5}
	}
	side := func(n int) bool { return n >= 16 && n <= maxCrop && n%16 == 0 }
	d.require(len(t.Crop) == 3 && side(t.Crop[0]) && side(t.Crop[1]) && t.Crop[2] >= 1 && t.Crop[2] <= maxCropSlices, "training.crop",
		"write columns and rows in multiples of 16 up to %d, and up to %d slices, as in [80, 80, 5]", maxCrop, maxCropSlices)
	d.require(t.Steps > 0, "training.steps", "write a number above 0")
	d.require(t.Batch >= 2 && t.Batch <= maxBatch, "training.batch", "write 2 to %d", maxBatch)
	rate, known := map[string]float64{AdamW: 0.005, AdaDelta: 1}[t.Optimiser]
	d.require(known, "training.optimiser", "write %q or %q", AdamW, AdaDelta)
	if d.require(t.Rate >= 0 && t.Rate <= 10, "training.rate", "write a learning rate such as %v", rate); t.Rate == 0 {
		t.Rate = rate
	}
	d.require(slices.Contains([]string{Uncorrected, Prior, Fitted}, t.Correction), "training.correction", "write %q, %q or %q", Fitted, Prior, Uncorrected)
	d.require(t.Fade >= 0 && t.Fade < 1, "training.fade", "write a share from 0 to below 1, such as 0.7")
	d.require(t.Synthetic >= 0 && t.Synthetic <= 1, "training.synthetic", "write a share from 0 to 1")
	d.require(t.Synthetic == 0 || !labelled && r.Inputs() == 1, "training.synthetic", "random scenes have no classes and one channel; remove this line")
	d.require(len(r.Scans) > 0 || t.Synthetic == 1, "scans", "missing; add a [[scans]] table with patient, images and labels")
}

func (r *Recipe) checkLabels(d *document) {
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		r.requireClasses(d, "labels."+name, name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Regions)) {
		r.requireClasses(d, "regions."+name, r.Regions[name]...)
	}
	d.require(slices.Contains([]string{"", Background, Unlabelled}, r.Training.Others), "training.others", "write %q or %q", Background, Unlabelled)
	meanings := map[int]string{}
	for class, name := range r.Classes {
		for _, value := range r.Values(class) {
			d.require(meanings[value] == "", "labels."+name, "the value %d would mean both %s and %s; under [labels], give each class its own", value, meanings[value], name)
			meanings[value] = name
		}
	}
}

// Values returns those that stand for a class in label files.
func (r *Recipe) Values(class int) []int {
	if values, ok := r.Labels[r.Classes[class]]; ok {
		return values
	}
	return []int{class}
}

func (r *Recipe) requireClasses(d *document, key string, names ...string) {
	for _, name := range names {
		d.require(slices.Contains(r.Classes, name), key, "no class is called %q; the classes are %q", name, r.Classes)
	}
}

func (r *Recipe) checkScans(d *document, table string, s RecipeScans) {
	if s.Saved {
		d.require(len(r.Classes) > 0, table+"saved", "structures are found by the names of classes; name some")
		d.require(s.Patient+s.Labels+s.Each == "" && s.Images == nil && s.Only == nil, table+"saved", "stands alone; give files a [[scans]] table of their own")
		return
	}
	d.require((s.Patient == "") != (s.Each == ""), table+"patient", `write either patient = "NAME", or each = "FOLDER" for a folder of patients' folders`)
	d.require(len(s.Images) == r.Inputs(), table+"images", "name %d, one for each channel, in [brackets]", r.Inputs())
	d.require(s.Labels != "" || len(r.Classes) == 0, table+"labels", "missing; name the file of labels")
	d.require(s.Labels == "" || len(r.Classes) > 0, table+"labels", `the recipe names no classes; above the first table, write classes = ["rest", "liver"], for example`)
	r.requireClasses(d, table+"only", s.Only...)
}

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"voxroom/classifier"
	"voxroom/ingest/nifti"
)

// examined is a scan with both kinds of input.
type examined struct {
	scan
	histogram []float32
	classifier.Description
}

func examineAll(scans []scan) (all []examined, err error) {
	for _, s := range scans {
		v, err := nifti.ReadFile(s.file)
		if err != nil {
			return nil, err
		}
		all = append(all, examined{s, paperHistogram(v), classifier.Examine(v)})
	}
	return all, nil
}

// method is one variant of the paper's: sigmoid outputs, trained from the start on unaltered scans
// until the error is under classifier.GoalMSE.
type method struct {
	name      string
	reduction int // of the paper's histogram; 0 means this classifier's features in its place
	hidden    []int
	perType   int     // training scans, at most
	threshold float32 // 0 means a rest class instead
}

const (
	draws        = 10 // of the training scans, for each method
	manyPerType  = 4
	compareRate  = 3e-3
	compareLimit = 2000
)

func methods() (all []method) {
	usual := method{reduction: 3, hidden: []int{classifier.HiddenUnits}, perType: manyPerType}
	add := func(name string, change func(*method)) {
		m := usual
		m.name = name
		change(&m)
		all = append(all, m)
	}
	for factor := 2; factor <= 6; factor++ {
		add(fmt.Sprintf("Reduction factor %d (%d×%[2]d)", factor, paperBins>>factor), func(m *method) { m.reduction = factor })
	}
	for _, threshold := range []float32{0.5, 0.7, 0.9} {
		add(fmt.Sprint("Threshold ", threshold, ", no rest class"), func(m *method) { m.threshold = threshold })
	}
	add("Four layers", func(m *method) { m.hidden = []int{classifier.HiddenUnits, classifier.HiddenUnits / 2} })
	add("One sample of each type", func(m *method) { m.perType = 1 })
	add("This classifier's features", func(m *method) { m.reduction = 0 })
	add("The same, one sample", func(m *method) { m.reduction, m.perType = 0, 1 })
	return all
}

// compare prints the paper's four comparisons as a Markdown table.
func compare(w io.Writer, all []examined) {
	fmt.Fprintln(w, "| Variant | Right | Of named types | Of `other` | Wrong modality | Right type's output | Epochs |\n|---|---|---|---|---|---|---|")
	for _, m := range methods() {
		var t tally
		for draw := range uint64(draws) {
			training, unseen := split(all, draw)
			m.try(&t, training, unseen, draw)
		}
		percent := func(part, whole int) float64 { return 100 * float64(part) / float64(whole) }
		fmt.Fprintf(w, "| %s | %.0f%% | %.0f%% | %.0f%% | %.0f%% | %.2f | %d |\n", m.name,
			percent(t.right[0]+t.right[1], t.scans[0]+t.scans[1]), percent(t.right[0], t.scans[0]), percent(t.right[1], t.scans[1]),
			percent(t.wrongModality, t.scans[0]+t.scans[1]), t.output/float64(t.scans[0]), t.epochs/draws)
	}
}

// split draws up to half of each type's scans for training. The rest are scored, unless their patient trains.
func split(all []examined, seed uint64) (training, unseen []examined) {
	shuffled, patients := slices.Clone(all), map[string]bool{}
	rand.New(rand.NewPCG(seed, 3)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for _, typ := range classifier.Types {
		own := slices.DeleteFunc(slices.Clone(shuffled), func(e examined) bool { return e.typ != typ })
		// Patients who train already come first, or few would be left.
		slices.SortStableFunc(own, func(a, b examined) int { return count(patients[b.patient]) - count(patients[a.patient]) })
		for _, e := range own[:min(len(own)/2, manyPerType)] {
			training, patients[e.patient] = append(training, e), true
		}
	}
	return training, slices.DeleteFunc(shuffled, func(e examined) bool { return patients[e.patient] })
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// tally counts scans of the named types, and then those of the rest.
type tally struct {
	scans, right          [2]int
	wrongModality, epochs int
	output                float64
}

func (m method) input(e examined) []float32 {
	if m.reduction == 0 {
		return e.Features
	}
	return reduce(e.histogram, m.reduction)
}

func (m method) try(t *tally, training, unseen []examined, seed uint64) {
	types := slices.DeleteFunc(slices.Clone(classifier.Types), func(name string) bool { return m.threshold > 0 && name == classifier.Other })
	group, taken := classifier.Group{}, map[string]int{}
	for _, e := range training {
		if taken[e.typ]++; taken[e.typ] <= m.perType && slices.Contains(types, e.typ) {
			group.Samples = append(group.Samples, classifier.Sample{Features: m.input(e), Target: classifier.OneHot(slices.Index(types, e.typ), len(types))})
		}
	}
	group.PerStep = len(group.Samples)
	network := classifier.NewNetwork(slices.Concat([]int{len(group.Samples[0].Features)}, m.hidden, []int{len(types)})...)
	network.Activate = classifier.Sigmoid
	network.Randomise(rand.New(rand.NewPCG(seed, 4)))
	t.epochs += network.Retrain(classifier.Schedule{Rate: compareRate, EpochLimit: compareLimit}, group).Epochs
	for _, e := range unseen {
		outputs := network.Outputs(m.input(e))
		v := verdict{e.scan, classifier.Result{Type: classifier.Other}}
		if best := slices.Max(outputs); best >= m.threshold {
			v.Type = types[slices.Index(outputs, best)]
		}
		rest := count(e.typ == classifier.Other)
		t.scans[rest]++
		t.right[rest] += count(v.Type == e.typ)
		t.wrongModality += count(v.wrongModality())
		if rest == 0 {
			t.output += float64(outputs[slices.Index(types, e.typ)])
		}
	}
}

package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"voxroom/classifier"
	"voxroom/ingest/nifti"
)

// verdict is what a classifier said of a scan.
type verdict struct {
	scan
	classifier.Result
}

func (v verdict) wrongModality() bool {
	return v.Type != classifier.Other && classifier.Modality(v.Type) != classifier.Modality(v.typ)
}

func report(w io.Writer, scans []scan) error {
	unseen, err := judge(classifier.BuiltIn(), withUse(scans, useMeasure))
	if err != nil {
		return err
	}
	printVerdicts(w, "The embedded weights on the scans marked measure", unseen)
	leftOut, err := leaveOnePatientOut(scans)
	if err != nil {
		return err
	}
	printVerdicts(w, "Leaving one patient out, over all scans", leftOut)
	return nil
}

func judge(c *classifier.Classifier, scans []scan) (verdicts []verdict, err error) {
	for _, s := range scans {
		v, err := nifti.ReadFile(s.file)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict{s, c.Classify(v)})
	}
	return verdicts, nil
}

// leaveOnePatientOut judges each patient's scans by a network that saw none of them, and keeps no network.
func leaveOnePatientOut(scans []scan) (verdicts []verdict, err error) {
	samples, err := makeSamples(scans)
	if err != nil {
		return nil, err
	}
	for i, first := range scans {
		if slices.ContainsFunc(scans[:i], func(s scan) bool { return s.patient == first.patient }) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.patient == first.patient })
		own := slices.DeleteFunc(slices.Clone(scans), func(s scan) bool { return s.patient != first.patient })
		fold, err := judge(classifier.New(fit(others)), own)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, fold...)
	}
	return verdicts, nil
}

func printVerdicts(w io.Writer, title string, verdicts []verdict) {
	counts, right, wrongModality, mistakes := map[[2]string]int{}, 0, 0, ""
	for _, v := range verdicts {
		counts[[2]string{v.typ, v.Type}]++
		if v.Type == v.typ {
			right++
			continue
		}
		if v.wrongModality() {
			wrongModality++
		}
		mistakes += fmt.Sprintf("%s: %s, named %s (%.2f)\n", v.name, v.typ, v.Type, v.Confidence)
	}
	fmt.Fprintf(w, "%s: %d of %d right (%.1f%%), %d of a wrong modality\n\n", title, right, len(verdicts), 100*float64(right)/float64(len(verdicts)), wrongModality)

	table := tabwriter.NewWriter(w, 4, 0, 1, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "is \\ named\t")
	for i := range classifier.Types {
		fmt.Fprintf(table, "%d\t", i+1)
	}
	for i, is := range classifier.Types {
		fmt.Fprintf(table, "\n%s %2d\t", is, i+1)
		for _, named := range classifier.Types {
			if n := counts[[2]string{is, named}]; n > 0 {
				fmt.Fprintf(table, "%d\t", n)
			} else {
				fmt.Fprint(table, ".\t")
			}
		}
	}
	fmt.Fprintln(table)
	table.Flush()
	fmt.Fprintf(w, "\n%s\n", mistakes)
}

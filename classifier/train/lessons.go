package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"voxroom/classifier"
)

// newTypes are kinds of scan that the built-in types lump with others, by their paths.
var newTypes = []struct {
	name  string
	paths *regexp.Regexp
}{
	{"mr-brain-t1-contrast", regexp.MustCompile(`/t1ce\.|-gd\.`)},
	{"ct-chest", regexp.MustCompile(`-lung\.|-chest\.`)},
	{"electron-microscopy", regexp.MustCompile(`em\.nii`)},
}

// tryLessons teaches each new type by each of its scans in turn, and then every scan's own type at once.
func tryLessons(w io.Writer, all []examined) {
	fmt.Fprintln(w, "\n| One lesson of | Lessons learnt | Other patients' scans of it named so | Other scans that were right and change | Slowest |\n|---|---|---|---|---|")
	for _, kind := range newTypes {
		var tried, learnt, kin, found, others, lost int
		var slowest time.Duration
		for _, teacher := range all {
			if !kind.paths.MatchString(teacher.name) {
				continue
			}
			start := time.Now()
			taught, _ := classifier.Teach([]classifier.Lesson{{Description: teacher.Description, Type: kind.name}})
			slowest = max(slowest, time.Since(start))
			tried, learnt = tried+1, learnt+count(taught.Name(teacher.Description).Type == kind.name)
			for _, e := range all {
				switch named := taught.Name(e.Description).Type; {
				case kind.paths.MatchString(e.name) && e.patient != teacher.patient:
					kin, found = kin+1, found+count(named == kind.name)
				case !kind.paths.MatchString(e.name) && classifier.BuiltIn().Name(e.Description).Type == e.typ:
					others, lost = others+1, lost+count(named != e.typ)
				}
			}
		}
		fmt.Fprintf(w, "| `%s` | %d of %d | %d of %d | %d of %d | %v |\n", kind.name, learnt, tried, found, kin, lost, others, slowest.Round(time.Millisecond))
	}

	var lessons []classifier.Lesson
	for _, e := range all {
		lesson := classifier.Lesson{Description: e.Description, Type: e.typ}
		for _, kind := range newTypes {
			if kind.paths.MatchString(e.name) {
				lesson.Type = kind.name
			}
		}
		lessons = append(lessons, lesson)
	}
	start := time.Now()
	taught, progress := classifier.Teach(lessons)
	took := time.Since(start).Round(time.Millisecond)
	missed := slices.DeleteFunc(slices.Clone(lessons), func(l classifier.Lesson) bool { return taught.Name(l.Description).Type == l.Type })
	fmt.Fprintf(w, "\nAll %d scans as lessons: %d not learnt, after %d epochs and %v.\n", len(lessons), len(missed), progress.Epochs, took)
}

package classifier_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"voxroom/classifier"
	"voxroom/classifier/phantom"
	"voxroom/internal/volume"
)

// oneOfEachKind holds phantoms that no lesson here is about.
var oneOfEachKind = sync.OnceValue(func() (all []classifier.Description) {
	for i, kind := range phantom.Kinds {
		all = append(all, classifier.Examine(kind.Draw(unseen+uint64(i))))
	}
	return all
})

func lesson(typ string, seed uint64, as string) classifier.Lesson {
	kind := phantom.Kinds[slices.IndexFunc(phantom.Kinds, func(k phantom.Kind) bool { return k.Type == typ })]
	return classifier.Lesson{Description: classifier.Examine(kind.Draw(2*unseen + seed)), Type: as}
}

func TestLessonsAreLearntWithoutForgetting(t *testing.T) {
	lessons := []classifier.Lesson{lesson("ct-limb", 0, "ct-thigh"), lesson("mr-limb", 0, "mr-body"), lesson("angio", 0, "other")}
	taught, progress := classifier.Teach(lessons)
	if progress.Epochs == 0 || progress.MSE >= classifier.GoalMSE {
		t.Errorf("%+v", progress)
	}
	for _, l := range lessons {
		if got := taught.Name(l.Description); got.Type != l.Type {
			t.Errorf("taught %s, names %+v", l.Type, got)
		}
	}
	for i, d := range oneOfEachKind() {
		was, is := classifier.BuiltIn().Name(d).Type, taught.Name(d).Type
		if was == phantom.Kinds[i].Type && is != was && !slices.Contains([]string{"ct-limb", "mr-limb", "angio"}, was) {
			t.Errorf("a %s phantom is now %s", was, is)
		}
	}
	if got := classifier.BuiltIn().Name(lessons[0].Description); got.Type != "ct-limb" {
		t.Errorf("teaching changed the built-in classifier: %+v", got)
	}
}

func microscopic(v *volume.Volume) classifier.Description {
	grid := v.Grid()
	grid.Steps = [3]volume.Vec{{1e-3, 0, 0}, {0, 1e-3, 0}, {0, 0, 1e-3}}
	v.Geometry = grid.Geometry()
	return classifier.Examine(v)
}

func TestOneSampleStartsAClassThatTheRulesWouldRefuse(t *testing.T) {
	textures := phantom.Kinds[len(phantom.Kinds)-1]
	taught, _ := classifier.Teach([]classifier.Lesson{{Description: microscopic(textures.Draw(unseen)), Type: "tissue"}})
	if got := taught.Name(microscopic(textures.Draw(unseen + 1))); got.Type != "tissue" {
		t.Errorf("another of the class: %+v", got)
	}
	for i, d := range oneOfEachKind() {
		if taught.Name(d).Type == "tissue" {
			t.Errorf("a %s phantom of a patient's size joins the class", phantom.Kinds[i].Type)
		}
	}
}

func TestNoLessonGivesACTAnMRType(t *testing.T) {
	wrong := lesson("ct-head", 0, "mr-brain-t1")
	taught, _ := classifier.Teach([]classifier.Lesson{wrong})
	wrong.Modality = "CT"
	if got := taught.Name(wrong.Description); classifier.Modality(got.Type) == "MR" {
		t.Errorf("got %+v", got)
	}
}

// Stores hold the features of their lessons.
func TestFeaturesKeepTheirMeaning(t *testing.T) {
	v := volume.New(volume.SpacedGrid([3]int{20, 20, 20}, volume.Vec{2, 2, 3}), volume.Int16)
	for n := range v.Voxels() {
		hash := sha256.Sum256(fmt.Append(nil, n))
		volume.Samples[int16](v.Data)[n] = int16(n%20*60-300) + int16(hash[0])
	}
	moment := 0.0
	for i, x := range classifier.Examine(v).Features {
		moment += float64(i) * float64(x)
	}
	if math.Abs(moment-16985.03) > 0.1 {
		t.Errorf("the features' moment is %.2f; stored lessons need a migration", moment)
	}
}

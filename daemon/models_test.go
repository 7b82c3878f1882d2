package daemon_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"voxroom/classifier/phantom"
	"voxroom/ingest/nifti"
	"voxroom/ingest/synth"
	"voxroom/internal/analysis"
	"voxroom/internal/api"
	"voxroom/internal/nn"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
)

// installModel writes a model file, and a network that gives each of its channels times gain.
func (s *site) installModel(name, text string, channels int, gain float32) {
	net, weights := &nn.Network{InputChannels: channels}, make([]float32, channels*channels)
	for i := range channels {
		weights[i*channels+i] = gain
	}
	net.Features = net.Add("", &nn.Conv{In: channels, Out: channels, Axes: [3]nn.Sweep{nn.Unit, nn.Unit, nn.Unit}, Weights: weights, Bias: make([]float32, channels)}, nn.Input)
	data, err := onnx.Marshal(net, "")
	must(s.t, err)
	s.write("../models.d/"+name+".onnx", data)
	s.write("../models.d/"+name+".toml", []byte("network = '"+name+".onnx'\nnormalisation.method = 'none'\n"+text))
}

func (s *site) dropVolume(name string, v *volume.Volume) {
	scratch, final := filepath.Join(s.dir, "scratch.nii"), filepath.Join(s.drop, name)
	must(s.t, errors.Join(nifti.Write(scratch, v), os.MkdirAll(filepath.Dir(final), 0o755), os.Rename(scratch, final)))
}

// awaitModels waits until each row is ready, as "source:model" in any order.
func (s *site) awaitModels(want ...string) map[string]api.Series {
	s.t.Helper()
	var bySource map[string]api.Series
	s.eventually(strings.Join(want, " "), func() bool {
		rows, err := s.client.List(s.t.Context())
		bySource = map[string]api.Series{}
		for _, row := range rows {
			if row.State == api.Ready && slices.Contains(want, row.Source+":"+row.Model) {
				bySource[row.Source] = row
			}
		}
		return err == nil && len(rows) == len(want) && len(bySource) == len(want)
	})
	return bySource
}

func (s *site) analysis(id string) (*analysis.Analysis, []byte) {
	s.t.Helper()
	a, err := s.client.Analysis(s.t.Context(), id)
	must(s.t, err)
	codes := make([]byte, a.Grid.Voxels())
	must(s.t, s.client.ReadCodes(s.t.Context(), id, codes))
	return a, codes
}

func TestModelsChangeWithoutARestartAndABadOneChangesNothing(t *testing.T) {
	s := newSite(t)
	s.write("a.nii", s.nifti(scan{seed: 1, slices: 4}))
	first := s.start().awaitModels("a.nii:general")["a.nii"]
	drawn := s.draw(first, "mine")
	s.installModel("mine", "types = ['other']", 1, 1)
	s.write("b.nii", s.nifti(scan{seed: 2, slices: 4}))
	good, _ := s.analysis(s.awaitModels("a.nii:general", "b.nii:mine")["b.nii"].Analysis)

	s.write("../models.d/mine.onnx", []byte("half a copy"))
	s.awaitProblem("models", true)
	s.stop()
	s.write("c.nii", s.nifti(scan{seed: 3, slices: 4}))
	later, _ := s.analysis(s.start().awaitModels("a.nii:general", "b.nii:mine", "c.nii:mine")["c.nii"].Analysis)
	if status := s.run("status"); later.ModelHash != good.ModelHash || !strings.Contains(status, "models.d/mine.toml:1: network") {
		t.Errorf("the hashes %s and %s; %s", good.ModelHash, later.ModelHash, status)
	}

	var stale []api.Series
	if s.runJSON(&stale, "reanalyse"); len(stale) != 1 || stale[0].ID != first.ID {
		t.Errorf("stale: %+v", stale)
	}
	s.awaitModels("a.nii:mine", "b.nii:mine", "c.nii:mine")
	s.wantStructure(drawn)
	s.analysis(first.Analysis) // a viewer may still be reading it

	s.installModel("mine", "types = ['other']", 1, 2)
	s.awaitProblem("models", false)
	if s.runJSON(&stale, "reanalyse", "--dry-run"); len(stale) != 3 {
		t.Errorf("with new weights, %d are stale", len(stale))
	}
	s.run("model", "use", first.ID, "pet")
	s.run("reanalyse")
	s.awaitModels("a.nii:pet", "b.nii:mine", "c.nii:mine")
	if s.runJSON(&stale, "reanalyse", "--dry-run"); len(stale) != 0 {
		t.Errorf("still stale: %+v", stale)
	}
	for _, want := range []string{"added mine " + good.ModelHash[:12], "changed mine", "reanalyse", "pet"} {
		if audit := s.run("audit"); !strings.Contains(audit, want) {
			t.Errorf("%q is not in the audit trail:\n%s", want, audit)
		}
	}
}

func TestChannelsArriveInAnyOrderAndNeverJoinTwoPatients(t *testing.T) {
	long(t)
	s := newSite(t)
	// Whatever the classifier makes of an ellipsoid, the model serves it.
	s.installModel("pair", "types = ['other', 'mr-brain-t1', 'mr-brain-t2', 'mr-brain-flair', 'mr-limb', 'mr-body', 'pet']\nchannels = [{name = 't1'}, {name = 't2'}]", 2, 1)
	s.installModel("one", "types = ['other', 'mr-brain-t1', 'mr-brain-t2', 'mr-brain-flair', 'mr-limb', 'mr-body', 'pet']", 1, 1)
	grid, ann, bob := synth.AxialGrid([3]int{32, 36, 30}, volume.Vec{5, 5, 5}), volume.Vec{68, 84, 62}, volume.Vec{70, 80, 64}
	s.dropVolume("x/t2.nii", synth.Brain(grid, ann, 300, false))
	s.dropVolume("y/t2.nii", synth.Brain(grid, ann, 200, false))
	s.dropVolume("p7_t1.nii", synth.Brain(grid, bob, 100, true))
	if row := s.start().awaitModels("x/t2.nii:one", "y/t2.nii:one", "p7_t1.nii:one")["x/t2.nii"]; !strings.Contains(row.ModelNote, "fits its channel t1") {
		t.Errorf("the note is %q", row.ModelNote)
	}
	s.dropVolume("x/t1.nii", synth.Brain(grid, ann, 50, false))
	s.dropVolume("y/t1.nii", synth.Brain(grid, bob, 60, false))
	s.dropVolume("p7_t2.nii", synth.Brain(grid, bob, 70, true))
	rows := s.awaitModels("x/t1.nii:pair", "x/t2.nii:pair", "y/t1.nii:one", "y/t2.nii:one", "p7_t1.nii:pair", "p7_t2.nii:pair")
	t1, t2 := rows["x/t1.nii"], rows["x/t2.nii"]
	if t1.Study != t2.Study || t2.ModelNote != "" || rows["y/t1.nii"].Study == rows["y/t2.nii"].Study || !strings.Contains(rows["y/t2.nii"].ModelNote, "another patient's") {
		t.Errorf("%+v", rows)
	}
	a, codes := s.analysis(t1.Analysis)
	b, same := s.analysis(t2.Analysis)
	if ratio := b.Mean(b.Tree) / a.Mean(a.Tree); !slices.Equal(codes, same) || ratio < 5.9 || ratio > 6.2 {
		t.Errorf("the two share codes: %v; their means differ by a factor of %v", slices.Equal(codes, same), ratio)
	}
	erased, err := s.client.Erase(t.Context(), t2.ID, api.OneName)
	if must(t, err); len(erased) != 2 || !slices.Contains(erased, t1.ID) {
		t.Errorf("erased %v", erased)
	}
}

func TestOtherVolumesGetTheSameCodebookOnDemand(t *testing.T) {
	long(t)
	s := newSite(t)
	first := scan{seed: 1, slices: 4}.volume()
	values := make([]float32, 2*first.Voxels())
	for n := range values {
		values[n] = float32(n%first.Voxels()) / float32(1+n/first.Voxels())
	}
	must(t, nifti.WriteChannels(s.drop+"/t.nii", first.Grid(), values))
	row := s.start().awaitModels("t.nii:general")["t.nii"]
	if err := s.client.AnalyseVolume(t.Context(), row.ID, 2); err == nil || row.Analyses != nil {
		t.Errorf("a third volume of two: %v; %+v", err, row)
	}
	for _, model := range []string{"general", "mine"} {
		must(t, s.client.AnalyseVolume(t.Context(), row.ID, 1))
		row = s.awaitModels("t.nii:" + model)["t.nii"]
		a, codes := s.analysis(row.Analysis)
		b, others := s.analysis(row.Analyses[1])
		if !reflect.DeepEqual(a.Codebook, b.Codebook) || !reflect.DeepEqual(a.Tree, b.Tree) || slices.Equal(codes, others) || b.Model != model {
			t.Errorf("%s: the second volume has another codebook, or the first's codes", model)
		}
		s.installModel("mine", "types = ['other']", 1, 1)
		s.run("reanalyse")
		if row = s.awaitModels("t.nii:mine")["t.nii"]; (row.Analyses == nil) != (model == "general") {
			t.Errorf("after %s: %+v", model, row)
		}
	}
}

// thigh returns a CT that the built-in classifier takes for a limb.
func thigh(seed int16) *volume.Volume {
	v := phantom.Kinds[slices.IndexFunc(phantom.Kinds, func(k phantom.Kind) bool { return k.Type == "ct-limb" })].Draw(1 << 40)
	for n := range v.Voxels() {
		volume.Samples[float32](v.Data)[n] += float32(seed)
	}
	return v
}

func TestAChosenTypeIsTaughtReplacedUndoneAndErased(t *testing.T) {
	long(t)
	s := newSite(t)
	s.installModel("limb", "types = ['ct-limb']", 1, 1)
	s.installModel("thigh", "new_types = ['ct-thigh']", 1, 1)
	s.dropVolume("a.nii", thigh(0))
	a := s.start().awaitModels("a.nii:limb")["a.nii"].ID
	wantLessons := func(want ...string) {
		t.Helper()
		var lessons []api.Lesson
		s.runJSON(&lessons, "lessons")
		if !slices.EqualFunc(lessons, want, func(l api.Lesson, name string) bool { return l.Type == name && l.Series == a }) {
			t.Errorf("the lessons are %+v, want %v", lessons, want)
		}
	}
	if _, err := s.client.SetType(t.Context(), a, "ct-thgih"); err == nil || !strings.Contains(err.Error(), `did you mean "ct-thigh"`) {
		t.Errorf("a misspelt type: %v", err)
	}
	s.run("model", "use", a, "ct-head")
	s.run("teach", a, "other")
	s.run("teach", a, "ct-thigh")
	wantLessons("ct-thigh")
	s.stop()
	s.dropVolume("b.nii", thigh(1))
	if b := s.start().awaitModels("a.nii:thigh", "b.nii:thigh")["b.nii"]; b.TypeChosen || b.Type != "ct-thigh" {
		t.Errorf("%+v", b)
	}
	s.run("lessons", "undo", a)
	wantLessons()
	s.run("reanalyse")
	s.awaitModels("a.nii:thigh", "b.nii:limb")
	s.run("teach", a, "--auto")
	s.awaitModels("a.nii:limb", "b.nii:limb")

	s.run("teach", a, "ct-thigh")
	_, err := s.client.Erase(t.Context(), a, api.OneName)
	must(t, err)
	wantLessons()
	s.dropVolume("c.nii", thigh(2))
	s.awaitModels("b.nii:limb", "c.nii:limb")
	if audit := s.run("audit"); strings.Count(audit, " teach ") != 3 || !strings.Contains(audit, " unteach ") {
		t.Errorf("the audit trail:\n%s", audit)
	}
}

func TestADICOMCTGetsNoMRTypeOrModel(t *testing.T) {
	s := newSite(t)
	s.send("ct", scan{seed: 1, slices: 4})
	row := s.start().await("ct:ready:1")["ct"]
	for _, command := range [][]string{{"teach", row.ID, "mr-body"}, {"model", "use", row.ID, "mr-body"}} {
		if output, err := s.command(command...).CombinedOutput(); err == nil || !strings.Contains(string(output), "it is CT") {
			t.Errorf("%v: %v: %s", command, err, output)
		}
	}
}

func TestAdminsSayWhoMayTeach(t *testing.T) {
	s, as := newSharedSite(t)
	s.write("a.nii", s.nifti(scan{seed: 1, slices: 4}))
	id := s.start().await("a.nii:ready:1")["a.nii"].ID
	asReader := func(args ...string) string {
		cmd := s.command(args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: as(61002, 1)}
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	asReader("teach", id, "pet")
	s.configure("[access]\nreaders = 'users'\nadmins = 'staff'\nteachers = 'staff'")
	s.eventually("the reload", func() bool { return strings.Contains(s.log.String(), "reloaded") })
	said, refusal := asReader("teach", id, "mr-body"), asReader("lessons", "undo", id)
	lessons, err := s.client.Lessons(t.Context())
	if must(t, err); len(lessons) != 1 || lessons[0].Type != "pet" || lessons[0].User != "61002" || !strings.Contains(said, "left as it is") || !strings.Contains(refusal, "only root") {
		t.Errorf("%+v; %s; %s", lessons, said, refusal)
	}
	s.awaitModels("a.nii:mr-body")
}

func TestSettingsApplyByThemselvesUnlessTheyDelete(t *testing.T) {
	s := newSite(t).start()
	s.configure("[[drop]]\npath = 'drop'\n[[drop]]\npath = 'second'")
	s.write("../second/a.nii", s.nifti(scan{seed: 1, slices: 4}))
	s.await("a.nii:ready:1")
	s.configure("[keep]\nmax_gb = 1e-9\nrecent_days = 0\n[[drop]]\npath = 'second'")
	s.awaitProblem("settings", true)
	if status := s.run("status"); !strings.Contains(status, "what may be deleted") || !strings.Contains(status, "1 ready") {
		t.Errorf("before it is confirmed:\n%s", status)
	}
	s.signal(syscall.SIGHUP)
	s.await("a.nii:evicted:1")
}

package daemon_test

import (
	"encoding/json"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/pipeline/train"
)

func (s *site) keep(row api.Series, name string, where func(i, j, k int) bool) {
	mask, _ := structure.Where([3]int(row.Dims), where).MarshalBinary()
	_, err := s.client.SaveStructure(s.t.Context(), api.Structure{Work: newWork(row), Name: name, Mask: mask})
	must(s.t, err)
}

// Users keep structures, an admin trains on them into models.d, and the daemon runs the result.
func TestLabelTrainDeploy(t *testing.T) {
	s := newSite(t)
	for seed, name := range []string{"a", "b", "c"} {
		s.send(name, scan{seed: seed + 1, slices: 12})
	}
	rows := s.start().await("a:ready:1", "b:ready:1", "c:ready:1")
	// The scans grow brighter slice by slice.
	s.keep(rows["a"], "bright", func(_, _, k int) bool { return k >= 8 })
	s.keep(rows["b"], " Bright", func(_, _, k int) bool { return k >= 8 })
	s.keep(rows["b"], "something else", func(i, _, _ int) bool { return i < 8 })
	s.write("../bright.toml", []byte(`classes = ["rest", "bright"]
normalisation = { method = "percentile", low = 0, high = 100 }
training = { steps = 40, batch = 2, rate = 0.03, widths = [8, 8], hold_out = ["ID-Phantom^2"] }
scans = [{ saved = true }]`))

	command := s.command("train", s.dir+"/bright.toml", "--out", s.dir+"/models.d", "--json")
	output, err := command.Output()
	must(t, err)
	var result struct{ Mean []train.Score }
	if must(t, json.Unmarshal(output, &result)); len(result.Mean) != 1 || *result.Mean[0].Dice < 0.8 {
		t.Fatalf("%s", output)
	}
	s.eventually("the model to be taken up", func() bool { return strings.Contains(s.run("model", "list"), "bright") })
	s.run("model", "use", rows["c"].ID, "bright")
	s.eventually("its analysis", func() bool {
		row, err := s.client.Series(t.Context(), rows["c"].ID)
		if err != nil || row.Model != "bright" || row.State != api.Ready {
			return false
		}
		a, err := s.client.Analysis(t.Context(), row.Analysis)
		return err == nil && len(a.Classes) == 2
	})
}

func TestSavedStructuresBringTheirStudysChannels(t *testing.T) {
	s := newSite(t)
	for seed, name := range []string{"p_t1.nii", "p_t2.nii", "q_t2.nii"} {
		s.write(name, s.nifti(scan{seed: seed + 1, slices: 12}))
	}
	rows := s.start().await("p_t1.nii:ready:1", "p_t2.nii:ready:1", "q_t2.nii:ready:1")
	s.keep(rows["p_t2.nii"], "top", func(_, _, k int) bool { return k >= 8 })
	s.keep(rows["q_t2.nii"], "top", func(_, _, k int) bool { return k >= 8 })
	s.write("../pair.toml", []byte(`classes = ["rest", "top"]
channels = [{ name = "t1" }, { name = "t2" }]
normalisation = { method = "median", low = 0, high = 2 }
training = { steps = 1, batch = 2, widths = [8, 8] }
scans = [{ saved = true }]`))
	output := s.run("train", s.dir+"/pair.toml")
	if !strings.Contains(output, "training on 1 scans") || !strings.Contains(output, rows["q_t2.nii"].ID+`": left out: no series of the study fits its channel t1`) {
		t.Error(output)
	}
}

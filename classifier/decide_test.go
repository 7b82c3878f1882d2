package classifier

import (
	"math"
	"testing"
)

func TestThresholds(t *testing.T) {
	for _, c := range []struct {
		name          string
		probabilities map[string]float64
		modality      string
		want          string
		confidence    float64
	}{
		{"sure", map[string]float64{"ct-head": 0.7, "ct-body": 0.3}, "", "ct-head", 0.7},
		{"unsure of the modality", map[string]float64{"ct-head": 0.8, "mr-brain-t1": 0.2}, "", Other, 0.2},
		{"unsure of the type", map[string]float64{"ct-head": 0.4, "ct-body": 0.3, "ct-limb": 0.3}, "", Other, 0.6},
		{"the rest class", map[string]float64{Other: 0.9, "pet": 0.1}, "", Other, 0.9},
		{"the file decides", map[string]float64{"ct-head": 0.2, "mr-brain-t1": 0.8}, "CT", "ct-head", 1},
		{"a CT of a thing", map[string]float64{"ct-head": 0.1, Other: 0.9}, "CT", Other, 0.9},
	} {
		logits := make([]float32, len(Types))
		for i, name := range Types {
			logits[i] = float32(math.Log(c.probabilities[name] + 1e-9))
		}
		if got := BuiltIn().decide(logits, Evidence{Modality: c.modality, Shifted: true}); got.Type != c.want || math.Abs(got.Confidence-c.confidence) > 1e-4 {
			t.Errorf("%s: got %+v, want %s at %v", c.name, got, c.want, c.confidence)
		}
	}
}

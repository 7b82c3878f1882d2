package resnet3d

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/nntest"
	"voxroom/internal/nn/onnx"
)

// madeUp returns a safetensors file with the weights of testdata/reference.py, between unused tensors.
func madeUp(t *testing.T, spoil func(map[string]entry)) []byte {
	t.Helper()
	entries, data := map[string]entry{}, []byte{}
	add := func(name string, count int, shape ...int) {
		from := len(data)
		for i := range count {
			step := i + int(crc32.ChecksumIEEE([]byte(name))%1000)
			value := float32((step*step*7+step*13)%1009)/1009 - 0.5
			if len(shape) == 4 {
				value /= 4
			} else if strings.HasSuffix(name, "running_var") || strings.HasSuffix(name, "weight") {
				value++
			}
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
		}
		entries[name] = entry{"F32", shape, [2]int64{int64(from), int64(len(data))}}
	}
	for _, l := range slices.Backward(layers[:]) {
		add(l.conv+".weight", l.out*l.in*l.taps*l.taps, l.out, l.in, l.taps, l.taps)
		for _, part := range normParts {
			add(l.norm+part, l.out, l.out)
		}
		add(l.norm+".unused", 5, 5)
	}
	spoil(entries)
	header, err := json.Marshal(entries)
	if err != nil {
		t.Fatal(err)
	}
	header = append([]byte(`{"__metadata__":{"format":"pt"},`), header[1:]...)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data)
}

// To try real weights, name them in RESNET50_WEIGHTS, and what reference.py prints for them in RESNET50_REFERENCE.
func TestFeaturesMatchPyTorch(t *testing.T) {
	var want struct {
		Dims            [3]int
		Input, Features []float32
	}
	data, err := os.ReadFile(cmp.Or(os.Getenv("RESNET50_REFERENCE"), "testdata/reference.json"))
	if err != nil || json.Unmarshal(data, &want) != nil {
		t.Fatal("no reference:", err)
	}
	weights := madeUp(t, func(map[string]entry) {})
	if file := os.Getenv("RESNET50_WEIGHTS"); file != "" {
		if weights, err = os.ReadFile(file); err != nil {
			t.Fatal(err)
		}
	}
	net, err := Build(bytes.NewReader(weights))
	if err != nil {
		t.Fatal(err)
	}
	if data, err = onnx.Marshal(net, ""); err != nil {
		t.Fatal(err)
	}
	if net, err = onnx.Read(fstest.MapFS{"net": {Data: data}}, "net"); err != nil {
		t.Fatal(err)
	}
	for _, layer := range net.Layers {
		if conv, ok := layer.Op.(*nn.Conv); ok && conv.Axes[nn.Z].Taps > 1 {
			t.Errorf("%s was not separated", layer.Name)
		}
	}
	got, err := nntest.Run(cpu.New(1), net, want.Dims, want.Input, nn.TileBudget)
	if err != nil {
		t.Fatal(err)
	}
	e := nntest.Error(got[0], want.Features)
	if t.Logf("error %.1e", e); e > 1e-4 {
		t.Fail()
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	whole := madeUp(t, func(map[string]entry) {})
	changed := func(change func(*entry)) []byte {
		return madeUp(t, func(entries map[string]entry) {
			e := entries["layer1.0.conv1.weight"]
			change(&e)
			entries["layer1.0.conv1.weight"] = e
		})
	}
	for want, file := range map[string][]byte{
		"not a safetensors file":      []byte("version https://git-lfs.github.com/spec/v1"),
		"cut short before the end of": whole[:len(whole)/2],
		"has no tensor bn1.bias":      madeUp(t, func(entries map[string]entry) { delete(entries, "bn1.bias") }),
		"has the shape [64 64 3 3]":   changed(func(e *entry) { e.Shape = []int{64, 64, 3, 3} }),
		`of type "F16"`:               changed(func(e *entry) { e.Type = "F16" }),
		"overlaps another tensor":     changed(func(e *entry) { e.Offsets[0] -= 400; e.Offsets[1] -= 400 }),
		"not a finite number":         append(slices.Clone(whole[:len(whole)-100]), bytes.Repeat([]byte{0xff}, 100)...),
	} {
		if _, err := Build(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDownloadFollowsTheHubToTheFile(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/"+Repository+"/resolve/"+commit+"/model.safetensors", http.RedirectHandler("/blob", http.StatusFound))
	routes.HandleFunc("/blob", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "weights") })
	hub := httptest.NewServer(routes)
	defer hub.Close()
	body, err := Download(t.Context(), hub.URL+"/")
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if got, err := io.ReadAll(body); err != nil || string(got) != "weights" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Download(t.Context(), hub.URL+"/elsewhere"); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("got %v", err)
	}
}

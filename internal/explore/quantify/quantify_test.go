package quantify_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore/quantify"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// Each voxel's value is its z, so a ball's mean is its centre's z, and its SD is r/√5.
func TestBallsOnTiltedUnevenSlices(t *testing.T) {
	v := volume.New(volume.Grid{Dims: [3]int{130, 90, 60}, Steps: [3]volume.Vec{{-0.5, 0, 0}, {0, 0.6, -0.25}}}, volume.Float32)
	g, z := &v.Geometry, 0.0
	for k := range g.Origins {
		g.Origins[k], z = volume.Vec{0, 0, z}, z+0.5+float64(k/40)
	}
	for n := range v.Voxels() {
		volume.Samples[float32](v.Data)[n] = float32(g.Position(float64(n%130), float64(n/130%90), n/130/90)[2])
	}
	centres, radii := []volume.Vec{{-20, 25, 10}, {-55, 10, 5}}, []float64{16, 2.5}
	mask := structure.Where(v.Dims, func(i, j, k int) bool {
		p := g.Position(float64(i), float64(j), k)
		return p.Sub(centres[0]).Norm() < radii[0] || p.Sub(centres[1]).Norm() < radii[1]
	})
	objects := quantify.Objects(v, mask)
	if len(objects) != 2 {
		t.Fatalf("%d objects", len(objects))
	}
	for n, f := range objects {
		r := radii[n]
		t.Logf("radius %v: %+v", r, f)
		near(t, "volume", f.Volume/(4*math.Pi/3*r*r*r), 1, []float64{0.005, 0.05}[n])
		near(t, "mean", f.Mean, centres[n][2], 0.05)
		near(t, "SD", f.SD, r/math.Sqrt(5), 0.05)
		near(t, "diameter", f.Diameter, 2*r, 0.2)
	}
	whole := quantify.Whole(v, mask)
	near(t, "whole volume", whole.Volume, objects[0].Volume+objects[1].Volume, 1e-6)
	near(t, "whole diameter", whole.Diameter, centres[0].Sub(centres[1]).Norm()+radii[0]+radii[1], 0.4)
}

func TestFiguresAgreeWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	grid := volume.Grid{Dims: [3]int{11, 9, 5}, Steps: [3]volume.Vec{{1, 0, 0}, {0, 0.7, 0.2}, {0.4, 0, 2}}}
	for range 100 {
		v, share := volume.New(grid, volume.Float64), random.Float64()/4
		v.Rescale = []volume.Rescale{{Slope: 1, Intercept: 1e9}, {Slope: 2, Intercept: 1e9}, {Slope: 3, Intercept: 1e9}, {Slope: 4, Intercept: 1e9}, {Slope: 5, Intercept: 1e9}}
		labels, samples := make([]bool, v.Voxels()), volume.Samples[float64](v.Data)
		var points []volume.Vec
		var count, sum, squares, longest float64
		for n := range labels {
			if labels[n] = n < 3 || random.Float64() < share; !labels[n] {
				continue
			}
			points = append(points, v.Geometry.Position(float64(n%11), float64(n/11%9), n/99))
			for _, p := range points {
				longest = max(longest, p.Sub(points[len(points)-1]).Norm())
			}
			if samples[n] = math.NaN(); n%7 != 0 {
				samples[n] = random.Float64()
				value := samples[n] * v.Rescale[n/99].Slope
				count, sum, squares = count+1, sum+value, squares+value*value
			}
		}
		f := quantify.Whole(v, structure.FromLabels(v.Dims, labels)[true])
		near(t, "volume", f.Volume, float64(len(points))*grid.VoxelVolume(), 1e-9)
		near(t, "mean", f.Mean-1e9, sum/count, 1e-5)
		near(t, "SD", f.SD, math.Sqrt(squares/count-sum*sum/count/count), 1e-5)
		near(t, "diameter", f.Diameter, longest, 1e-9)
	}
}

func TestMissingSlicesAddNoVolume(t *testing.T) {
	v := volume.New(volume.SpacedGrid([3]int{2, 2, 4}, volume.Vec{1, 1, 2}), volume.Uint8)
	v.Geometry.Origins[2][2], v.Geometry.Origins[3][2], v.Geometry.Holes = 20, 22, []int{1}
	near(t, "volume", quantify.Whole(v, structure.FromBox(v.Dims, structure.Box{High: v.Dims})).Volume, 32, 1e-9)
	if f := quantify.Whole(v, structure.Empty(v.Dims)); f.Volume != 0 || f.Diameter != 0 || !math.IsNaN(f.Mean) {
		t.Errorf("nothing measures %+v", f)
	}
}

func TestMicroscopyBlockWithEnteredSpacing(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	v := volume.New(volume.IndexGrid([3]int{1024, 768, 165}), volume.Uint8)
	whole := structure.FromBox(v.Dims, structure.Box{High: v.Dims})
	speck := structure.FromBox(v.Dims, structure.Box{High: [3]int{21, 4, 1}})
	spacing, err := quantify.ParseSpacing("5 nm")
	if err != nil {
		t.Fatal(err)
	}
	spaced := quantify.WithSpacing(v, spacing)
	for _, c := range []struct {
		v    *volume.Volume
		mask *structure.Mask
		want string
	}{{v, speck, "84 voxels, 20.2 voxels"}, {spaced, speck, "10500 nm³, 101 nm"}, {spaced, whole, "16.2 µm³, 6.45 µm"}} {
		f, known := quantify.Whole(c.v, c.mask), c.v.Geometry.Known
		if got := quantify.Bulk(f.Volume, known) + ", " + quantify.Length(f.Diameter, known); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if quantify.WithSpacing(spaced, volume.Vec{1, 1, 1}) != spaced {
		t.Error("an entered spacing replaced the file's")
	}
}

func TestSpacingAsPeopleTypeIt(t *testing.T) {
	for _, text := range []string{"0.5 x 0.5 x 2 mm", "0,5×0,5×2mm", " 500, 500, 2000 µm ", "500,500,2000 UM", ".05 .05 .2\u00a0cm"} {
		if got, err := quantify.ParseSpacing(text); err != nil || got.Sub(volume.Vec{0.5, 0.5, 2}).Norm() > 1e-12 {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "1 x 2 mm", "0 mm", "-1 mm", "1.2.3 mm", "5 miles", "1,2,3,4 mm"} {
		if got, err := quantify.ParseSpacing(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func BenchmarkWholeLiverSized(b *testing.B) {
	v := volume.New(volume.SpacedGrid([3]int{512, 512, 300}, volume.Vec{0.7, 0.7, 1}), volume.Int16)
	mask := structure.Where(v.Dims, func(i, j, k int) bool {
		return v.Geometry.Position(float64(i), float64(j), k).Sub(volume.Vec{150, 150, 150}).Norm() < 75
	})
	for b.Loop() {
		quantify.Whole(v, mask)
	}
}

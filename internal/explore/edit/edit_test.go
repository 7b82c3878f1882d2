package edit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"voxroom/internal/explore/edit"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

var (
	grid   = volume.Grid{Dims: [3]int{41, 37, 19}, Origin: volume.Vec{20, -18, -27}, Steps: [3]volume.Vec{{-1, 0, 0}, {0, 1, 0}, {0, 0, 3}}}
	header = &volume.New(grid, volume.Uint8).Header
)

func where(inside func(p volume.Vec) bool) *structure.Mask {
	return structure.Where(grid.Dims, func(i, j, k int) bool {
		return inside(grid.ToPatient(volume.Vec{float64(i), float64(j), float64(k)}))
	})
}

func ball(centre volume.Vec, radius float64) *structure.Mask {
	return where(func(p volume.Vec) bool { return p.Sub(centre).Norm() <= radius })
}

func TestBrushPaintsOneSliceOrABall(t *testing.T) {
	b := edit.Brush{Right: volume.Vec{1, 0, 0}, Down: volume.Vec{0, 1, 0}, Radius: 3.5}
	want := where(func(p volume.Vec) bool { return p[2] == 6 && math.Hypot(p[0]-min(max(p[0], 2), 30), p[1]+4) <= 3.5 })
	if got := b.Sweep(header, volume.Vec{2, -4, 6}, volume.Vec{30, -4, 6}); !got.Equal(want) {
		t.Errorf("the disc painted %v, want %v", got.Bounds(), want.Bounds())
	}
	if b.Ball = true; !b.Sweep(header, volume.Vec{2, -4, 6}, volume.Vec{2, -4, 6}).Equal(ball(volume.Vec{2, -4, 6}, 3.5)) {
		t.Error("the ball is no ball")
	}
}

func TestBrushCoversAllNearItsPathOnAnyPlane(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	vec := func() volume.Vec {
		return volume.Vec{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
	}
	axes := []volume.Vec{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	for n := range 48 {
		b := edit.Brush{Right: axes[n%3], Down: axes[(n+1)%3], Radius: 3 + 9*random.Float64(), Ball: n%2 == 0}
		if n >= 24 {
			b.Right = vec().Unit()
			b.Down = b.Right.Cross(vec()).Unit()
		}
		normal, from := b.Right.Cross(b.Down), vec().Scale(8)
		path := b.Right.Scale(15 * random.NormFloat64()).Add(b.Down.Scale(float64(n / 6 % 2 * 11)))
		thickness := math.Abs(normal[0]) + math.Abs(normal[1]) + 3*math.Abs(normal[2])
		want := where(func(p volume.Vec) bool {
			p = p.Sub(from)
			if p = p.Sub(path.Scale(min(max(p.Dot(path)/path.Dot(path), 0), 1))); b.Ball {
				return p.Norm() <= b.Radius
			}
			return math.Hypot(p.Dot(b.Right), p.Dot(b.Down)) <= b.Radius && math.Abs(p.Dot(normal)) <= thickness/2
		})
		if got := b.Sweep(header, from, from.Add(path)); !got.Equal(want) {
			t.Errorf("%+v painted %d voxels, want %d", b, got.Count(), want.Count())
		}
	}
}

func TestFinestBrushHitsTheVoxelUnderItOnAnyPlane(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vec := func() volume.Vec {
		return volume.Vec{random.Float64() - 0.5, random.Float64() - 0.5, random.Float64() - 0.5}
	}
	for range 200 {
		right, at := vec().Unit(), grid.ToPatient(vec().Add(volume.Vec{7, 9, 5}))
		if got := (edit.Brush{Right: right, Down: right.Cross(vec()).Unit()}).Sweep(header, at, at); !got.At(7, 9, 5) {
			t.Fatalf("painted %v", got.Bounds())
		}
	}
}

func TestLassoCutsAlongTheLineOfSight(t *testing.T) {
	slant := volume.Vec{1, 2, 3}.Unit()
	for _, view := range [][2]volume.Vec{{{1, 0, 0}, {0, 0, -1}}, {{0, 1, 0}, {0, 0, -1}}, {slant, slant.Cross(volume.Vec{0, 0, 1}).Unit()}} {
		right, down := view[0], view[1]
		var outline []volume.Vec // an L
		for _, p := range [][2]float64{{-9.3, -7.1}, {2.2, -7.1}, {2.2, 1.4}, {11.6, 1.4}, {11.6, 8.2}, {-9.3, 8.2}} {
			outline = append(outline, right.Scale(p[0]).Add(down.Scale(p[1])))
		}
		want := where(func(p volume.Vec) bool {
			x, y := p.Dot(right), p.Dot(down)
			return x > -9.3 && y < 8.2 && (x < 2.2 && y > -7.1 || x < 11.6 && y > 1.4)
		})
		if got := edit.Lasso(header, right, down, outline); !got.Equal(want) {
			t.Errorf("with %v to the right: %d voxels, want %d", right, got.Count(), want.Count())
		}
	}
}

func TestCorrectionsSurviveRetrainingAndStoring(t *testing.T) {
	added, removed, relearnt := ball(volume.Vec{12, 0, 0}, 4), ball(volume.Vec{}, 4), ball(volume.Vec{}, 14)
	box := structure.Box{High: [3]int{41, 25, 19}}
	d := edit.New(ball(volume.Vec{}, 9)).Painted(added).Erased(removed).Boxed(box).Seeded(grid.Spacing())
	state, err := d.State()
	if err != nil {
		t.Fatal(err)
	}
	back, err := edit.Restore(d.Mask, state)
	if err != nil || !back.Inside.Equal(d.Inside) || !back.Around.Equal(d.Around) {
		t.Fatalf("the strokes changed: %v", err)
	}
	want := relearnt.Subtract(removed).Union(added)
	if back = back.Learnt(relearnt); !back.Mask.Equal(want.Intersect(structure.FromBox(grid.Dims, box))) || !back.Boxed(structure.Box{}).Mask.Equal(want) {
		t.Error("retraining undid a correction")
	}
	if _, err := edit.Restore(relearnt, state); err == nil {
		t.Error("took the state of another mask")
	}
}

func TestSeedsLieOnTheirOwnSides(t *testing.T) {
	sheet := where(func(p volume.Vec) bool { return p[0] == 3 && p.Norm() < 12 })
	for _, m := range []*structure.Mask{ball(volume.Vec{}, 15), ball(volume.Vec{20, -18, -27}, 9), ball(volume.Vec{}, 0), sheet} {
		d := edit.New(m).Seeded(grid.Spacing())
		if d.Inside.Count() == 0 || d.Around.Count() == 0 || d.Inside.Subtract(m).Count() > 0 || d.Around.Intersect(m).Count() > 0 || d.Mask != m {
			t.Errorf("%d voxels got %d seeds inside and %d around", m.Count(), d.Inside.Count(), d.Around.Count())
		}
	}
}

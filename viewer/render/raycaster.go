package render

import (
	"errors"
	"image"
	"math"
	"slices"
	"time"

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/internal/volume"
	"voxroom/viewer/slice"
	"voxroom/viewer/solid"
)

// frameBudget is how long the 3D view may hold up one frame.
var frameBudget = 30 * time.Millisecond

// minStrip is the fewest rows to sharpen at once: one row of a software renderer's tiles.
const minStrip = 64

// Pace says how much a frame can spare for the 3D view. It matters only where that is slow.
type Pace int

// The paces.
const (
	// Resting draws a changed scene coarsely at first, then sharpens it a strip a frame.
	Resting Pace = iota
	// Moving draws a changed scene coarsely, and leaves it so.
	Moving
	// Elsewhere leaves a change for later, as the user is working in another view.
	Elsewhere
	// Whole draws the finished picture, however long that takes.
	Whole
)

// Raycaster draws the 3D view.
type Raycaster struct {
	picture, coarse *Picture
	programs        programs
	program         program // for the scene
	vertices        uint32
	field           *field
	grey, extremes  *texture
	loaded          *solid.Grey

	scene    solid.Scene
	pictured sight
	begun    bool    // the picture shows the scene, if only coarsely
	sharp    int     // rows of the picture that are finished
	perPixel float64 // seconds that a ray has lately taken
}

// sight is what a picture must share with a scene to stand in for it. The view's name and letters are then true of it.
type sight struct {
	grey   *solid.Grey
	camera slice.Plane
}

func sightOf(scene solid.Scene) sight { return sight{scene.Grey, scene.Plane} }

// NewRaycaster returns a raycaster for the current context.
func NewRaycaster() *Raycaster {
	r := &Raycaster{
		picture: NewPicture(), coarse: NewPicture(), programs: programs{}, field: newField(), perPixel: 1e-6,
		grey: newTexture(gl.TEXTURE_3D, levels), extremes: newTexture(gl.TEXTURE_3D, ranges),
	}
	gl.GenVertexArrays(1, &r.vertices)
	return r
}

// Draw returns the picture of a scene, which must have its Grey, and whether another call at that
// pace would add to it. Until the scene's structures are ready, the picture is an earlier one of the
// same scan from the same side, or nil.
func (r *Raycaster) Draw(wanted solid.Scene, pace Pace) (picture *Picture, again bool, err error) {
	scene := wanted
	if r.field.busy() && wanted.Grey == r.scene.Grey && pace != Whole {
		// Those that are begun are finished first, or a drag that changes them in every frame would never show any.
		r.scene.Plane = wanted.Plane
		scene = r.scene
	}
	size := image.Pt(scene.Plane.Width, scene.Plane.Height)
	if r.pictured == sightOf(scene) {
		picture = r.picture
	}
	if picture != nil && pace == Elsewhere && r.coarseness(size) > 1 {
		return picture, false, nil
	}
	gl.BindVertexArray(r.vertices)
	if scene != r.scene {
		if err := r.prepare(scene); err != nil {
			return nil, false, err
		}
	}
	if pace == Whole {
		r.field.work(math.MaxInt64)
	} else if r.field.work(frameBudget); r.field.busy() {
		return picture, true, nil
	}
	r.refine(size, pace)
	return r.picture, scene != wanted || r.sharp < size.Y && pace == Resting, nil
}

// Preparing reports whether the last call of Draw left the scene's structures unready.
func (r *Raycaster) Preparing() bool { return r.field.busy() }

// coarseness returns by how much each side of a picture must shrink for it to be drawn in one frame.
func (r *Raycaster) coarseness(size image.Point) float64 {
	return math.Sqrt(float64(size.X*size.Y) * r.perPixel / frameBudget.Seconds())
}

// refine draws as much of the scene as the pace allows.
func (r *Raycaster) refine(size image.Point, pace Pace) {
	if !r.begun {
		r.picture.resize(size)
	}
	switch coarseness := r.coarseness(size); {
	case r.sharp == size.Y:
	case coarseness <= 1 || pace == Whole:
		r.cast(r.picture, r.sharp, size.Y)
		r.sharp = size.Y
	case !r.begun:
		// Sizes come in steps, so that the picture does not shimmer as timings vary.
		step := int(min(math.Ceil(coarseness), 8))
		r.coarse.resize(image.Pt(max(1, size.X/step), max(1, size.Y/step)))
		r.cast(r.coarse, 0, r.coarse.Size().Y)
		r.coarse.copyTo(r.picture.framebuffer, image.Point{}, size)
	case pace == Resting:
		end := min(size.Y, r.sharp+max(int(float64(size.Y)/(coarseness*coarseness)), minStrip))
		r.cast(r.picture, r.sharp, end)
		r.sharp = end
	}
	r.begun, r.pictured = true, sightOf(r.scene)
}

// Forget frees the last scene's arrays in main memory.
func (r *Raycaster) Forget() {
	r.scene, r.loaded, r.pictured, r.field.labels = solid.Scene{}, nil, sight{}, nil
	r.field.forget()
}

func (r *Raycaster) prepare(scene solid.Scene) (err error) {
	if r.field.busy() {
		r.field.forget()
	}
	if scene.Grey != r.loaded {
		r.grey.load(scene.Grey.Grid.Dims, scene.Grey.Values)
		r.extremes.load(scene.Grey.Extremes.Dims, &scene.Grey.Extremes.Values[0][0])
		r.loaded = scene.Grey
	}
	r.field.holdCodes(scene.Labels)
	shader := "densities.frag"
	if _, ok := scene.Surfaces(); ok {
		if err := r.field.plan(scene, r.programs); err != nil {
			return err
		}
		shader = "surfaces.frag"
	}
	if scene.MIP {
		shader = "brightest.frag"
	}
	if r.program, err = r.programs.get(sources(scene), "codes.glsl", "rays.glsl", "looks.glsl", shader); err != nil {
		return err
	}
	// After a failed upload the textures may still hold the scan before.
	if gl.GetError() == gl.OUT_OF_MEMORY {
		r.Forget()
		return errors.New("the graphics card has too little free memory for the 3D view")
	}
	r.scene, r.begun, r.sharp = scene, false, 0
	return nil
}

// cast draws the rows from first up to end of a picture of the whole scene.
func (r *Raycaster) cast(target *Picture, first, end int) {
	scene, p := r.scene, r.program
	p.use(map[string]*texture{"grey": r.grey, "extremes": r.extremes, "field": r.field.field, "codes": r.field.codes, "layers": r.field.layers, "looks": r.field.looks})
	place := func(name string, grid volume.Grid) {
		matrix := scene.ToTexture(grid)
		gl.UniformMatrix4fv(p.uniform(name), 1, false, &matrix[0])
	}
	gl.Uniform1f(p.uniform("cubeSide"), solid.ExtremesSide)
	place("toGrey", scene.Grey.Grid)
	if grid, ok := scene.Surfaces(); ok {
		place("toField", grid)
		// Normals reach about as far across thick slices' pixels as through them, or the slices show as terraces.
		spacing := grid.Spacing()
		reach := func(axis int) float32 { return float32(min(1.7*slices.Max(spacing[:])/spacing[axis], 3.5)) }
		gl.Uniform3f(p.uniform("reaches"), reach(0), reach(1), reach(2))
	}
	outside := -1
	if scene.Labels != nil {
		place("toCodes", scene.Labels.Grid)
		outside = scene.Labels.Atlas.Outside
	}
	gl.Uniform1i(p.uniform("outside"), int32(outside))
	size, span := target.Size(), scene.Grey.High-scene.Grey.Low
	gl.Uniform2f(p.uniform("pixelSize"), float32(scene.Plane.Width)/float32(size.X), float32(scene.Plane.Height)/float32(size.Y))
	gl.Uniform1f(p.uniform("radius"), float32(solid.Radius(scene.Grey.Grid)/scene.Plane.Pixel))
	gl.Uniform2f(p.uniform("window"), float32((scene.Ramp.Black-scene.Grey.Low)/span), float32((scene.Ramp.White-scene.Grey.Low)/span))
	cut, isCut := scene.CutDepth()
	if !isCut {
		cut = volume.Vec{0, 0, -math.MaxFloat32}
	}
	gl.Uniform3f(p.uniform("cut"), float32(cut[0]), float32(cut[1]), float32(cut[2]))

	target.drawInto()
	gl.Enable(gl.SCISSOR_TEST)
	gl.Scissor(0, int32(first), int32(size.X), int32(end-first))
	gl.Finish()
	began := time.Now()
	cover()
	gl.Finish()
	gl.Disable(gl.SCISSOR_TEST)
	if end-first == size.Y { // a strip may be all background
		r.perPixel = time.Since(began).Seconds() / float64(size.X*size.Y)
	}
}

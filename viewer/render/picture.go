package render

import (
	"image"

	"github.com/go-gl/gl/v3.3-core/gl"
)

// Picture is an image on the card, top row first.
type Picture struct {
	texture     *texture
	framebuffer uint32
}

// NewPicture returns an empty picture.
func NewPicture() *Picture {
	p := &Picture{texture: newTexture(gl.TEXTURE_2D, colours)}
	p.resize(image.Pt(1, 1))
	gl.GenFramebuffers(1, &p.framebuffer)
	gl.BindFramebuffer(gl.FRAMEBUFFER, p.framebuffer)
	gl.FramebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, p.texture.id, 0)
	return p
}

// Delete frees the picture.
func (p *Picture) Delete() {
	gl.DeleteFramebuffers(1, &p.framebuffer)
	gl.DeleteTextures(1, &p.texture.id)
}

// Texture returns the name of the picture's GL texture.
func (p *Picture) Texture() uint32 { return p.texture.id }

// Load replaces the picture.
func (p *Picture) Load(from *image.RGBA) {
	p.texture.load([3]int{from.Rect.Dx(), from.Rect.Dy()}, from.Pix)
}

func (p *Picture) resize(size image.Point) { p.texture.load([3]int{size.X, size.Y}, nil) }

// Size returns the width and height.
func (p *Picture) Size() image.Point { return image.Pt(p.texture.size[0], p.texture.size[1]) }

// drawInto makes the picture the target of drawing.
func (p *Picture) drawInto() {
	gl.BindFramebuffer(gl.FRAMEBUFFER, p.framebuffer)
	gl.Viewport(0, 0, int32(p.Size().X), int32(p.Size().Y))
}

// copyTo stretches the picture between two corners of a framebuffer.
func (p *Picture) copyTo(framebuffer uint32, from, to image.Point) {
	gl.BindFramebuffer(gl.READ_FRAMEBUFFER, p.framebuffer)
	gl.BindFramebuffer(gl.DRAW_FRAMEBUFFER, framebuffer)
	filter := uint32(gl.LINEAR)
	if to.X-from.X == p.Size().X {
		filter = gl.NEAREST
	}
	gl.BlitFramebuffer(0, 0, int32(p.Size().X), int32(p.Size().Y),
		int32(from.X), int32(from.Y), int32(to.X), int32(to.Y), gl.COLOR_BUFFER_BIT, filter)
}

// Screen is where a frame is drawn. The zero framebuffer is the window's.
type Screen struct {
	framebuffer uint32
	Size        image.Point
}

// NewOffscreen returns a screen that needs no window.
func NewOffscreen(size image.Point) Screen {
	p := NewPicture()
	p.resize(size)
	return Screen{framebuffer: p.framebuffer, Size: size}
}

// Bind makes the screen the target of drawing.
func (s Screen) Bind() { gl.BindFramebuffer(gl.FRAMEBUFFER, s.framebuffer) }

// Clear fills the screen with a colour.
func (s Screen) Clear(red, green, blue float32) {
	s.Bind()
	gl.ClearColor(red, green, blue, 1)
	gl.Clear(gl.COLOR_BUFFER_BIT)
}

// Show copies a picture to a rectangle of the screen, counted from its top left.
func (s Screen) Show(p *Picture, at image.Rectangle) {
	p.copyTo(s.framebuffer, image.Pt(at.Min.X, s.Size.Y-at.Min.Y), image.Pt(at.Max.X, s.Size.Y-at.Max.Y))
}

// Capture returns what has been drawn.
func (s Screen) Capture() *image.RGBA {
	s.Bind()
	picture := image.NewRGBA(image.Rectangle{Max: s.Size})
	upward := make([]byte, len(picture.Pix))
	gl.ReadPixels(0, 0, int32(s.Size.X), int32(s.Size.Y), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(upward))
	for y := range s.Size.Y {
		copy(picture.Pix[y*picture.Stride:][:picture.Stride], upward[(s.Size.Y-1-y)*picture.Stride:])
	}
	for alpha := 3; alpha < len(picture.Pix); alpha += 4 {
		picture.Pix[alpha] = 255
	}
	return picture
}

// Blacken fills a rectangle of the screen with black.
func (s Screen) Blacken(at image.Rectangle) {
	gl.Enable(gl.SCISSOR_TEST)
	gl.Scissor(int32(at.Min.X), int32(s.Size.Y-at.Max.Y), int32(at.Dx()), int32(at.Dy()))
	s.Clear(0, 0, 0)
	gl.Disable(gl.SCISSOR_TEST)
}

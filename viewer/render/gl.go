// Package render draws with OpenGL 3.3: it places the slices' pictures and ray-casts the 3D view.
// All of it must be called on the thread that holds the context.
package render

import (
	"embed"
	"fmt"
	"strings"

	"github.com/go-gl/gl/v3.3-core/gl"

	"voxroom/viewer/solid"
)

//go:embed shaders
var shaders embed.FS

// Renderer returns the name of what draws for the current context.
func Renderer() string { return gl.GoStr(gl.GetString(gl.RENDERER)) }

// Limits returns the largest 3D texture that the current context should be given. A voxel takes
// up to eleven bytes, and a software renderer has to smooth each one whenever the selection changes.
func Limits() solid.Limits {
	var side int32
	gl.GetIntegerv(gl.MAX_3D_TEXTURE_SIZE, &side)
	limits := solid.Limits{Voxels: 64 << 20, Side: int(side)}
	if name := Renderer(); strings.Contains(name, "llvmpipe") || strings.Contains(name, "softpipe") {
		limits.Voxels = 10 << 20
	}
	return limits
}

// program is a fragment shader that runs over the whole viewport.
type program uint32

// programs compiles each shader when it is first needed, as that takes a while.
type programs map[string]program

// get joins the named files, after some definitions, into one fragment shader.
func (ps programs) get(definitions string, files ...string) (p program, err error) {
	key := definitions + strings.Join(files, " ")
	if ps[key] == 0 {
		ps[key], err = newProgram(definitions, files)
	}
	return ps[key], err
}

func newProgram(definitions string, files []string) (program, error) {
	id := gl.CreateProgram()
	for kind, names := range map[uint32][]string{gl.VERTEX_SHADER: {"cover.vert"}, gl.FRAGMENT_SHADER: files} {
		text := "#version 330 core\n" + definitions
		for _, name := range names {
			part, err := shaders.ReadFile("shaders/" + name)
			if err != nil {
				return 0, err
			}
			text += string(part)
		}
		shader := gl.CreateShader(kind)
		source, free := gl.Strs(text + "\x00")
		gl.ShaderSource(shader, 1, source, nil)
		free()
		gl.CompileShader(shader)
		if err := status(shader, gl.COMPILE_STATUS, gl.GetShaderiv, gl.GetShaderInfoLog); err != nil {
			return 0, fmt.Errorf("compiling %v: %w", names, err)
		}
		gl.AttachShader(id, shader)
		gl.DeleteShader(shader)
	}
	gl.LinkProgram(id)
	if err := status(id, gl.LINK_STATUS, gl.GetProgramiv, gl.GetProgramInfoLog); err != nil {
		return 0, fmt.Errorf("linking %v: %w", files, err)
	}
	return program(id), nil
}

func status(id, kind uint32, get func(uint32, uint32, *int32), log func(uint32, int32, *int32, *uint8)) error {
	var ok, length int32
	if get(id, kind, &ok); ok == gl.TRUE {
		return nil
	}
	text := make([]byte, 4096)
	log(id, int32(len(text)), &length, &text[0])
	return fmt.Errorf("%s", text[:length])
}

func (p program) uniform(name string) int32 {
	return gl.GetUniformLocation(uint32(p), gl.Str(name+"\x00"))
}

// use makes the program current, with its samplers on the named textures.
func (p program) use(samplers map[string]*texture) {
	gl.UseProgram(uint32(p))
	unit := int32(0)
	for name, t := range samplers {
		gl.ActiveTexture(gl.TEXTURE0 + uint32(unit))
		gl.BindTexture(t.target, t.id)
		gl.Uniform1i(p.uniform(name), unit)
		unit++
	}
	gl.ActiveTexture(gl.TEXTURE0)
}

func cover() { gl.DrawArrays(gl.TRIANGLES, 0, 3) }

// format is how a texture keeps, takes and filters its texels.
type format struct {
	internal     int32
	layout, kind uint32
	filter       int32
}

var (
	colours = format{gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, gl.LINEAR}
	levels  = format{gl.R16, gl.RED, gl.UNSIGNED_SHORT, gl.LINEAR}
	ranges  = format{gl.RG16, gl.RG, gl.UNSIGNED_SHORT, gl.NEAREST}
	labels  = format{gl.R8UI, gl.RED_INTEGER, gl.UNSIGNED_BYTE, gl.NEAREST} // integers cannot be interpolated
	layers  = format{gl.RGBA8UI, gl.RGBA_INTEGER, gl.UNSIGNED_BYTE, gl.NEAREST}
	floats  = format{gl.RGBA32F, gl.RGBA, gl.FLOAT, gl.NEAREST}
)

// texture is zero beyond its edges.
type texture struct {
	id, target uint32
	format     format
	size       [3]int
}

func newTexture(target uint32, f format) *texture {
	t := &texture{target: target, format: f}
	gl.GenTextures(1, &t.id)
	gl.BindTexture(target, t.id)
	gl.TexParameteri(target, gl.TEXTURE_MIN_FILTER, f.filter)
	gl.TexParameteri(target, gl.TEXTURE_MAG_FILTER, f.filter)
	for _, axis := range [3]uint32{gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R} {
		gl.TexParameteri(target, axis, gl.CLAMP_TO_BORDER)
	}
	return t
}

// load sizes the texture and fills it from a slice, or leaves it undefined if that is nil.
func (t *texture) load(size [3]int, texels any) {
	gl.BindTexture(t.target, t.id)
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
	f, w, h := t.format, int32(size[0]), int32(size[1])
	switch {
	case t.target == gl.TEXTURE_3D:
		gl.TexImage3D(t.target, 0, f.internal, w, h, int32(size[2]), 0, f.layout, f.kind, gl.Ptr(texels))
	case size != t.size:
		gl.TexImage2D(t.target, 0, f.internal, w, h, 0, f.layout, f.kind, gl.Ptr(texels))
	case texels != nil:
		gl.TexSubImage2D(t.target, 0, 0, 0, w, h, f.layout, f.kind, gl.Ptr(texels))
	}
	t.size = size
}

// loadSlices fills so many slices of a 3D texture, from the first on.
func (t *texture) loadSlices(first, count int, texels any) {
	gl.BindTexture(t.target, t.id)
	gl.TexSubImage3D(t.target, 0, 0, 0, int32(first), int32(t.size[0]), int32(t.size[1]), int32(count), t.format.layout, t.format.kind, gl.Ptr(texels))
}

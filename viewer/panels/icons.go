package panels

import (
	"image"

	"github.com/AllenDang/cimgui-go/imgui"

	"voxroom/viewer/render"
)

// icons keeps small pictures on the card for as long as each frame draws them.
type icons struct {
	current, last map[any]*render.Picture
}

// nextFrame frees the pictures that the frame just finished did not draw.
func (c *icons) nextFrame() {
	for _, picture := range c.last {
		picture.Delete()
	}
	c.last, c.current = c.current, map[any]*render.Picture{}
}

// get returns the picture of a key, which source makes if it is not kept.
func (c *icons) get(key any, source func() *image.RGBA) *render.Picture {
	if c.current[key] == nil {
		c.current[key] = c.last[key]
		delete(c.last, key)
	}
	if c.current[key] == nil {
		c.current[key] = render.NewPicture()
		c.current[key].Load(source())
	}
	return c.current[key]
}

func drawPicture(picture *render.Picture, at, size imgui.Vec2, tint colour) {
	texture := imgui.NewTextureRefTextureID(imgui.TextureID(picture.Texture()))
	defer texture.Destroy()
	imgui.WindowDrawList().AddImageV(*texture, at, at.Add(size), xy(0, 0), xy(1, 1), tint.packed())
}

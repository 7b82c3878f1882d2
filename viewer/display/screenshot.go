package display

import (
	"context"
	"image"

	"voxroom/internal/api"
	"voxroom/viewer/render"
)

// Screenshot draws the whole window once the series and its analysis have loaded. It needs no
// display. By default the picture is 1920×1080, and a taller one is scaled to look the same.
func Screenshot(ctx context.Context, o Options) (*image.RGBA, error) {
	if o.Size == (image.Point{}) {
		o.Size = image.Pt(1920, 1080)
	}
	if o.Scale == 0 {
		o.Scale = max(1, min(float32(o.Size.X)/1920, float32(o.Size.Y)/1080))
	}
	if err := render.StartHeadless(); err != nil {
		return nil, err
	}
	news := make(chan struct{}, 1)
	session, ui, err := start(ctx, o, func() {
		select {
		case news <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	ui.Thorough = true
	screen := render.NewOffscreen(o.Size)
	// A frame can ask for more, such as thumbnails, so several in a row must find nothing to wait for.
	for calm := 0; calm < framesPerEvent; {
		session.Update()
		settled, err := session.Settled()
		if err != nil {
			return nil, err
		}
		if settled {
			calm++
			again := ui.Frame(screen)
			if settled, _ = session.Settled(); again || !settled {
				calm = 0
			}
			continue
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-news:
		}
	}
	if r := session.Reading; r != nil {
		if err := o.Daemon.RecordExport(ctx, r.Series.ID, api.Export{Format: "png"}); err != nil {
			return nil, err
		}
	}
	return screen.Capture(), nil
}

package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/volume"
)

func only[T any](_ T, err error) error { return err }

func (b *bench) commandsAlone() {
	for _, line := range []string{
		"--help",
		"config check --config voxroom.toml",
		"classify ct",
		"convert ct --out converted",
		"process ct --out processed --backend cpu",
		"scribble ct --marks marks.nii --out scribbled.nii",
		"train recipe.toml",
		"evaluate recipe.toml --all",
	} {
		b.command(line)
	}
}

func (b *bench) readingCalls() {
	c, ctx, id := b.client, b.ctx, b.row.ID
	ref := api.VolumeRef{Series: id, Revision: b.row.Revision}
	b.time("GET /status", func() error { return only(c.Status(ctx)) })
	b.time("GET /metrics", b.metrics)
	b.time("GET /series", func() error { return only(c.List(ctx)) })
	b.time("GET /series/ID", func() error { return only(c.Series(ctx, id)) })
	b.time("GET /events, to the snapshot", func() error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if err := c.Events(ctx, func(api.Event) { cancel() }); ctx.Err() == nil {
			return err
		}
		return nil
	})
	b.time("GET …/volumes/V", func() error { return only(c.Header(ctx, ref)) })
	b.time("GET …/volumes/V/preview", func() error { return only(c.Preview(ctx, ref)) })
	voxels, slice, analysed := make([]byte, 2*b.dims[0]*b.dims[1]*b.dims[2]), 2*b.dims[0]*b.dims[1], 0
	clear(voxels) // so that its pages are there
	b.time("GET …/voxels, one slice", func() error { return c.ReadVoxels(ctx, ref, int64(b.dims[2]/2*slice), voxels[:slice]) })
	b.time("GET …/voxels", func() error { return c.ReadVoxels(ctx, ref, 0, voxels) })
	b.time("GET /analyses/A", func() error {
		a, err := c.Analysis(ctx, b.row.Analysis)
		if err == nil {
			analysed = a.Grid.Voxels()
		}
		return err
	})
	b.time("GET /analyses/A/codes", func() error { return c.ReadCodes(ctx, b.row.Analysis, voxels[:analysed]) })
	b.time("GET /series/ID/patient", func() error { return only(c.Patient(ctx, id, api.OneName)) })
	b.time("GET /audit", func() error { return only(c.Audit(ctx, time.Time{}, "")) })
	b.time("GET /backup", func() error { return c.Backup(ctx, io.Discard) })
}

// metrics makes the one call that the client lacks.
func (b *bench) metrics() error {
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", b.path("socket")) }
	response, err := (&http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}).Get("http://voxroom/v1/metrics")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return only(io.Copy(io.Discard, response.Body))
}

func (b *bench) editingCalls() {
	c, ctx, id := b.client, b.ctx, b.row.ID
	work := func() api.Work { return api.Work{ID: api.NewID(), Series: id, Revision: b.row.Revision} }
	s := api.Structure{Work: work(), Name: "tissue", Opacity: 1, Method: "brush", Mask: b.mask}
	m := api.Measurement{Work: work(), Shape: api.Length, Points: []volume.Vec{{}, {10, 0, 0}}, Normal: volume.Vec{0, 0, 1}}
	var parcel api.Parcel
	b.time("POST /series/ID/prioritise", func() error { return c.Prioritise(ctx, id) })
	b.time("PUT /series/ID/pin", func() error { return c.Pin(ctx, id, true) })
	b.time("DELETE /series/ID/pin", func() error { return c.Pin(ctx, id, false) })
	b.time("PUT /structures/S, half the body with ragged rows", func() (err error) { s, err = c.SaveStructure(ctx, s); return err })
	b.time("GET /series/ID/structures", func() error { return only(c.Structures(ctx, id)) })
	b.time("GET /structures/S", func() error { return only(c.Structure(ctx, s.ID)) })
	b.time("POST /series/ID/exports", func() error { return c.RecordExport(ctx, id, api.Export{Format: "csv", Structures: []string{s.ID}}) })
	b.time("POST /series/ID/outbox", func() (err error) { parcel, err = c.SendToPACS(ctx, id, []string{s.ID}); return err })
	b.time("GET /outbox", func() error { return only(c.Outbox(ctx, "")) })
	b.time("DELETE /outbox/P", func() error { return c.Withdraw(ctx, parcel.ID) })
	b.time("DELETE /structures/S", func() error { return only(c.DeleteStructure(ctx, s.ID, s.Version)) })
	b.time("PUT /measurements/M", func() (err error) { m, err = c.SaveMeasurement(ctx, m); return err })
	b.time("GET /series/ID/measurements", func() error { return only(c.Measurements(ctx, id)) })
	b.time("DELETE /measurements/M", func() error { return only(c.DeleteMeasurement(ctx, m.ID, m.Version)) })
}

func (b *bench) commandsOnTheDaemon() {
	for _, line := range []string{
		"list", "status", "audit", "pin ID", "model list", "lessons", "reanalyse", "import ct", "labels ID labels.nii", "structures ID",
		"export ID --out exported --format nifti", "export ID --out exported --format stl", "export ID --out exported --format png",
		"export ID --out exported --format csv", "export ID --out exported --format seg", "send ID", "outbox", "backup backup.tar",
	} {
		b.command(line)
	}
}

func (b *bench) modelCalls() {
	c, ctx := b.client, b.ctx
	b.time("GET /models", func() error { return only(c.Catalogue(ctx)) })
	b.time("GET /stale", func() error { return only(c.Stale(ctx)) })
	b.command("teach ID ct-limb")
	b.time("… until ready", b.ready)
	b.time("GET /lessons", func() error { return only(c.Lessons(ctx)) })
	b.command("lessons undo ID")
	b.command("model use ID general")
	b.time("… until ready", b.ready)
	b.command("retry ID")
}

func (b *bench) erase() { b.command("erase ID --yes") }

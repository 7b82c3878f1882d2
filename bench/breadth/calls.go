package main

import (
	"bytes"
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

func (b *bench) readingCalls() {
	c, ctx, id := b.client, b.ctx, b.row.ID
	ref := api.VolumeRef{Series: id, Revision: b.row.Revision}
	b.call("GET /status", func() error { return only(c.Status(ctx)) })
	b.call("GET /alive", func() error { return b.get("/alive") })
	b.call("GET /metrics", func() error { return b.get("/metrics") })
	b.call("GET /models", func() error { return only(c.Catalogue(ctx)) })
	b.call("GET /stale", func() error { return only(c.Stale(ctx)) })
	b.call("POST /stale/reanalyse", func() error { return only(c.Reanalyse(ctx)) })
	b.call("GET /series", func() error { return only(c.List(ctx)) })
	b.call("GET /series/ID", func() error { return only(c.Series(ctx, id)) })
	b.call("GET /events, to the snapshot", func() error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if err := c.Events(ctx, func(api.Event) { cancel() }); ctx.Err() == nil {
			return err
		}
		return nil
	})
	b.call("GET …/volumes/V", func() error { return only(c.Header(ctx, ref)) })
	b.call("GET …/volumes/V/preview", func() error { return only(c.Preview(ctx, ref)) })
	slice := 2 * b.dims[0] * b.dims[1]
	voxels := touched(slice * b.dims[2])
	b.call("GET …/voxels, one slice", func() error { return c.ReadVoxels(ctx, ref, int64(b.dims[2]/2*slice), voxels[:slice]) })
	b.call("GET …/voxels", func() error { return c.ReadVoxels(ctx, ref, 0, voxels) })
	b.call("GET /analyses/A", func() error { return only(c.Analysis(ctx, b.row.Analysis)) })
	b.readAnalysis("codes", c.ReadCodes)
	b.call("GET /series/ID/patient", func() error { return only(c.Patient(ctx, id, api.OneName)) })
	b.call("GET /audit", func() error { return only(c.Audit(ctx, time.Time{}, "")) })
	b.call("GET /backup", func() error { return c.Backup(ctx, io.Discard) })
}

func (b *bench) readAnalysis(array string, read func(ctx context.Context, id string, dst []byte) error) {
	var dst []byte
	b.untimed(array, func() error {
		a, err := b.client.Analysis(b.ctx, b.row.Analysis)
		if err == nil {
			dst = touched(a.Grid.Voxels())
		}
		return err
	})
	b.call("GET /analyses/A/"+array, func() error { return read(b.ctx, b.row.Analysis, dst) })
}

// touched returns memory whose pages are there.
func touched(size int) []byte { return bytes.Repeat([]byte{1}, size) }

// get makes a call that the client lacks.
func (b *bench) get(path string) error {
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", b.path("socket")) }
	response, err := (&http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}).Get("http://voxroom/v1" + path)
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
	s := api.Structure{Name: "tissue", Opacity: 1, Method: "brush"}
	m := api.Measurement{Shape: api.Length, Points: []volume.Vec{{}, {10, 0, 0}}, Normal: volume.Vec{0, 0, 1}}
	b.repeat(func() {
		b.time("POST /series/ID/prioritise", func() error { return c.Prioritise(ctx, id) })
		b.time("PUT /series/ID/pin", func() error { return c.Pin(ctx, id, true) })
		b.time("DELETE /series/ID/pin", func() error { return c.Pin(ctx, id, false) })
	})
	for range 16 { // as often on every load, since each leaves work that later steps list or copy
		var parcel api.Parcel
		s.Work, s.Mask, m.Work = work(), b.mask, work()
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
		b.time("GET /measurements/M", func() error { return b.get("/measurements/" + m.ID) })
		b.time("DELETE /measurements/M", func() error { return only(c.DeleteMeasurement(ctx, m.ID, m.Version)) })
	}
	b.deleted = s.ID
}

// callsOnTwoVolumes makes the calls that a CT gives no cause for.
func (b *bench) callsOnTwoVolumes() {
	b.importScan("POST /imports, of HDF5", "two.h5")
	b.call("PUT /series/ID/spacing", func() error { return b.client.SetSpacing(b.ctx, b.row.ID, b.spacing) })
	b.time("POST …/volumes/V/analyse, until done", func() error {
		if err := b.client.AnalyseVolume(b.ctx, b.row.ID, 1); err != nil {
			return err
		}
		return b.await(func() (bool, error) {
			row, err := b.client.Series(b.ctx, b.row.ID)
			return row.Analyses[1] != "", err
		})
	})
}

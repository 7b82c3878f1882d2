package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"voxroom/internal/analysis"
	"voxroom/internal/volume"
)

// ErrNoDaemon means that nothing listens on the socket.
var ErrNoDaemon = errors.New("no daemon is listening")

// Client talks to one daemon, from any number of goroutines. It connects anew when it has to, so
// it outlives a restart. The daemon's refusals are of type *Error.
type Client struct {
	http http.Client
}

// NewClient returns a client of the daemon on a socket. It does not connect yet.
func NewClient(socket string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		if err := CheckSocketPath(socket); err != nil {
			return nil, err
		}
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		switch {
		case errors.Is(err, os.ErrPermission):
			return nil, fmt.Errorf("you may not use %s; ask to be added to the group that owns it", socket)
		case err != nil && ctx.Err() == nil:
			return nil, fmt.Errorf("%w on %s; start one with 'voxroom serve'", ErrNoDaemon, socket)
		}
		return conn, err
	}
	return &Client{http.Client{Transport: &http.Transport{
		DialContext: dial, MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
		WriteBufferSize: 64 << 10, // so that each chunk of an upload takes one system call
	}}}
}

// List returns the worklist, oldest first.
func (c *Client) List(ctx context.Context) ([]Series, error) {
	return get[[]Series](ctx, c, "/series")
}

// Series returns one row of the worklist.
func (c *Client) Series(ctx context.Context, id string) (Series, error) {
	return get[Series](ctx, c, seriesPath(id))
}

// Status returns the daemon's account of itself.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/status")
}

// Prioritise moves a series and its study to the front of the queue.
func (c *Client) Prioritise(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, seriesPath(id)+"/prioritise", nil)
}

// Header returns a volume's header.
func (c *Client) Header(ctx context.Context, ref VolumeRef) (volume.Header, error) {
	return get[volume.Header](ctx, c, ref.path())
}

// ReadVoxels fills dst with a volume's samples, from a byte offset on.
func (c *Client) ReadVoxels(ctx context.Context, ref VolumeRef, offset int64, dst []byte) error {
	return c.readRange(ctx, ref.path()+"/voxels", offset, dst)
}

// Volume returns a whole volume.
func (c *Client) Volume(ctx context.Context, ref VolumeRef) (*volume.Volume, error) {
	header, err := c.Header(ctx, ref)
	if err != nil {
		return nil, err
	}
	v := &volume.Volume{Header: header, Data: volume.Allocate(header.Bytes())}
	return v, c.ReadVoxels(ctx, ref, 0, v.Data)
}

// Preview returns a volume's middle slice, or the first of its 2D pictures, as a volume of one slice
// and at most 128 pixels a side. Unlike Header and ReadVoxels, it does not count as viewing the series.
func (c *Client) Preview(ctx context.Context, ref VolumeRef) (*volume.Volume, error) {
	preview, err := get[Preview](ctx, c, ref.path()+"/preview")
	return &volume.Volume{Header: preview.Header, Data: preview.Samples}, err
}

// Analysis returns the tables of an analysis. What an analysis ID names never changes.
func (c *Client) Analysis(ctx context.Context, id string) (*analysis.Analysis, error) {
	return get[*analysis.Analysis](ctx, c, analysisPath(id))
}

// ReadCodes fills dst, which has a byte for each point of the analysis's grid, with its codes.
func (c *Client) ReadCodes(ctx context.Context, id string, dst []byte) error {
	return c.readRange(ctx, analysisPath(id)+"/codes", 0, dst)
}

// ReadClasses is like ReadCodes, for an analysis whose network gives classes.
func (c *Client) ReadClasses(ctx context.Context, id string, dst []byte) error {
	return c.readRange(ctx, analysisPath(id)+"/classes", 0, dst)
}

// Events calls handle with a snapshot of the worklist and then with each change. It returns only
// when the context or the connection ends, always with an error.
func (c *Client) Events(ctx context.Context, handle func(Event)) error {
	response, err := c.send(ctx, http.MethodGet, "/events", nil, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	for {
		line, err := lines.ReadBytes('\n')
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("the daemon went away: %w", err)
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			var event Event
			if err := json.Unmarshal(data, &event); err != nil {
				return err
			}
			handle(event)
		}
	}
}

func seriesPath(id string) string   { return "/series/" + url.PathEscape(id) }
func analysisPath(id string) string { return "/analyses/" + url.PathEscape(id) }

func (r VolumeRef) path() string {
	return fmt.Sprintf("%s/revisions/%d/volumes/%d", seriesPath(r.Series), r.Revision, r.Index)
}

func (c *Client) readRange(ctx context.Context, path string, offset int64, dst []byte) error {
	if len(dst) == 0 {
		return nil
	}
	header := http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(dst))-1)}}
	return c.ask(ctx, http.MethodGet, path, header, nil, func(response *http.Response) error {
		if response.StatusCode != http.StatusPartialContent || response.ContentLength != int64(len(dst)) {
			return fmt.Errorf("asked for %d bytes from %d on, but the daemon has %d", len(dst), offset, response.ContentLength)
		}
		_, err := io.ReadFull(response.Body, dst)
		return err
	})
}

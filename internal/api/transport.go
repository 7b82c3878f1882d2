package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

// ErrFrozen means that a daemon holds the socket but answers nothing.
var ErrFrozen = errors.New("the daemon does not answer; it may be stopped or frozen")

// A call may take any time, as an erasure does. After each askAfter of it the daemon is asked
// whether it is alive, and has answerTime to say so.
var askAfter, answerTime = 2 * time.Second, 8 * time.Second

const root = "http://voxroom/v1"

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	var value T
	err := c.call(ctx, http.MethodGet, path, &value)
	return value, err
}

// call sends a request and decodes the answer into result, unless that is nil.
func (c *Client) call(ctx context.Context, method, path string, result any) error {
	return c.decode(ctx, method, path, nil, result)
}

// exchange is call with a value for the request's body.
func (c *Client) exchange(ctx context.Context, method, path string, value, result any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.decode(ctx, method, path, bytes.NewReader(body), result)
}

func (c *Client) decode(ctx context.Context, method, path string, body io.Reader, result any) error {
	return c.ask(ctx, method, path, nil, body, func(response *http.Response) error {
		if result == nil {
			return nil
		}
		return json.NewDecoder(response.Body).Decode(result)
	})
}

// ask sends a request and has read take the answer. It gives up on a frozen daemon.
func (c *Client) ask(ctx context.Context, method, path string, header http.Header, body io.Reader, read func(*http.Response) error) error {
	ctx, stop := c.whileAlive(ctx)
	defer stop()
	response, err := c.send(ctx, method, path, header, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return read(response)
}

// whileAlive returns a context that ends with ErrFrozen if the daemon stops answering.
func (c *Client) whileAlive(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(askAfter, func() {
		for ctx.Err() == nil {
			brief, done := context.WithTimeout(ctx, answerTime)
			if response, err := c.send(brief, http.MethodGet, "/alive", nil, nil); err == nil {
				_ = response.Body.Close() // it is empty
			} else if brief.Err() != nil {
				cancel(ErrFrozen)
			}
			done()
			time.Sleep(askAfter)
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, root+path, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := c.http.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return nil, fmt.Errorf("the daemon went away: %w", err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode, Message: response.Status}
	_ = json.NewDecoder(response.Body).Decode(refusal) // a body that is not ours leaves the status as the message
	return nil, refusal
}

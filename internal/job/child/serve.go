package child

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// replyDescriptor is the first of exec.Cmd's ExtraFiles.
const replyDescriptor = 3

// reply is one line from a worker: an error, a result, or else progress.
type reply[Progress, Result any] struct {
	Progress Progress  `json:"progress,omitzero"`
	Result   Result    `json:"result,omitzero"`
	Done     bool      `json:"done,omitempty"`
	Error    *jobError `json:"error,omitempty"`
}

// jobError carries an error between processes. It keeps the system's error number, so that the
// parent can tell a full disk from bad input with errors.Is.
type jobError struct {
	Text  string        `json:"text"`
	Errno syscall.Errno `json:"errno,omitempty"`
}

func (e *jobError) Error() string { return e.Text }

func (e *jobError) Unwrap() error {
	if e.Errno == 0 {
		return nil
	}
	return e.Errno
}

// Serve is the worker's side: it answers requests until the parent has no more. handle may call
// progress from any goroutine until it returns; each call also shows that it is not hung.
func Serve[Request, Progress, Result any](ctx context.Context, handle func(ctx context.Context, request Request, progress func(Progress)) (Result, error)) error {
	// If memory runs out, the kernel should take a worker before the daemon or a viewer. Where
	// this cannot be set, the parent's limit still holds.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	var sending sync.Mutex
	replies := json.NewEncoder(os.NewFile(replyDescriptor, "replies"))
	send := func(r reply[Progress, Result]) error {
		sending.Lock()
		defer sending.Unlock()
		return replies.Encode(r)
	}
	requests := json.NewDecoder(os.Stdin)
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		result, err := handle(ctx, request, func(p Progress) {
			_ = send(reply[Progress, Result]{Progress: p}) // a broken pipe shows with the result
		})
		if ctx.Err() != nil {
			os.Exit(exitStopped)
		}
		answer := reply[Progress, Result]{Result: result, Done: true}
		if err != nil {
			answer = reply[Progress, Result]{Error: &jobError{Text: err.Error()}}
			errors.As(err, &answer.Error.Errno)
		}
		if err := send(answer); err != nil {
			return err
		}
	}
}

// Package child runs jobs in worker processes, so that a crash or a hang costs one job only.
//
// The parent starts "EXE worker KIND" and writes JSON requests to its standard input. The worker,
// in Serve, answers each on descriptor 3 with any number of progress lines and then a result or
// an error. C libraries may thus print what they like. A worker dies with its parent.
//
// A test that starts workers from its own executable calls Serve in TestMain when os.Args[1] is
// "worker".
package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Command says how to start a worker and what it may use.
type Command struct {
	Executable string // "" means this program
	Kind       string
	// Memory limits the worker's own resident bytes; mapped files do not count. 0 means no limit.
	Memory int64
	// Silence is how long a job may go without progress or a result. 0 means for ever.
	Silence time.Duration
	// Background makes the worker yield the CPU to everything else.
	Background bool
	// Confine, unless nil, keeps the worker to the given files and off the network.
	Confine *Access
}

// Errors that end a worker; test for them with errors.Is. Any other error from a job is the
// job's own, or the context's. Their text may quote the input, so never log it.
var (
	ErrStart   = errors.New("the worker could not start")
	ErrCrashed = errors.New("the worker crashed")
	ErrHung    = errors.New("the worker hung")
	ErrMemory  = errors.New("the worker ran out of memory")
	// ErrKilled is a crash that came from outside, and so says nothing about the job.
	ErrKilled = fmt.Errorf("%w: it was killed", ErrCrashed)
)

// Died reports whether an error is the end of a running worker, and not a job's own.
func Died(err error) bool {
	return errors.Is(err, ErrCrashed) || errors.Is(err, ErrHung) || errors.Is(err, ErrMemory)
}

// Worker is a running process that takes one job at a time.
type Worker[Request, Progress, Result any] struct {
	command  Command
	process  *exec.Cmd
	requests *os.File
	replies  chan reply[Progress, Result] // closed when the worker's end of the pipe is
	exited   chan struct{}
	output   lastWords
}

// Start starts a worker, which lives until Close or until it dies.
func Start[Request, Progress, Result any](command Command) (*Worker[Request, Progress, Result], error) {
	w := &Worker[Request, Progress, Result]{
		command: command,
		replies: make(chan reply[Progress, Result]),
		exited:  make(chan struct{}),
	}
	if err := w.start(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStart, err)
	}
	return w, nil
}

func (w *Worker[Request, Progress, Result]) start() (err error) {
	executable := w.command.Executable
	if executable == "" {
		if executable, err = os.Executable(); err != nil {
			return err
		}
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()

	w.requests = requests
	w.process = exec.Command(executable, "worker", w.command.Kind)
	w.process.Stdin = theirRequests
	w.process.Stdout, w.process.Stderr = &w.output, &w.output
	w.process.ExtraFiles = []*os.File{theirReplies}
	w.process.WaitDelay = time.Second
	// A group of its own keeps the terminal's Ctrl-C from looking like a crash.
	w.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}

	started := make(chan error)
	go w.live(started)
	if err := <-started; err != nil {
		return errors.Join(err, requests.Close(), replies.Close())
	}
	go w.listen(replies)
	return nil
}

// live starts the process and waits for it, on a thread that ends with it. The process inherits
// that thread's confinement and priority, and Pdeathsig follows the thread, not the parent.
func (w *Worker[Request, Progress, Result]) live(started chan<- error) {
	runtime.LockOSThread()
	defer close(w.exited)
	err := restrictThread(w.command, w.process.Path)
	if err == nil {
		err = w.process.Start()
	}
	started <- err
	if err == nil {
		_ = w.process.Wait() // the outcome stays in ProcessState
	}
}

func (w *Worker[Request, Progress, Result]) listen(pipe *os.File) {
	defer close(w.replies)
	defer pipe.Close()
	decoder := json.NewDecoder(pipe)
	for {
		var r reply[Progress, Result]
		if decoder.Decode(&r) != nil {
			return
		}
		w.replies <- r
	}
}

// Do runs one job, calling progress, unless nil, on the caller's goroutine. After the context's
// error, or one for which Died holds, the worker is gone.
func (w *Worker[Request, Progress, Result]) Do(ctx context.Context, request Request, progress func(Progress)) (Result, error) {
	var none Result
	line, err := json.Marshal(request)
	if err != nil {
		return none, err
	}
	// A hung worker would block a long write; a dead one shows as the end of its replies.
	go func() { _, _ = w.requests.Write(append(line, '\n')) }()

	check := time.NewTicker(checkInterval)
	defer check.Stop()
	// Silence is counted in ticks, so that a suspended machine does not look like a hung worker.
	var silence time.Duration
	for {
		select {
		case r, open := <-w.replies:
			switch {
			case !open:
				return none, w.postMortem()
			case r.Error != nil:
				return none, r.Error
			case r.Done:
				return r.Result, nil
			case progress != nil:
				progress(r.Progress)
			}
			silence = 0
		case <-check.C:
			silence += checkInterval
			if err := w.command.exceeded(w.process.Process.Pid, silence); err != nil {
				w.Close()
				return none, err
			}
		case <-ctx.Done():
			w.Close()
			return none, ctx.Err()
		}
	}
}

// Alive reports whether the process is still there.
func (w *Worker[Request, Progress, Result]) Alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

// Close ends the worker at once and waits for it. It may be called again.
func (w *Worker[Request, Progress, Result]) Close() {
	// Both fail only if already done.
	_ = w.process.Process.Kill()
	_ = w.requests.Close()
	<-w.exited
	for range w.replies { //nolint:revive // draining lets listen end
	}
}

// postMortem explains why the replies ended.
func (w *Worker[Request, Progress, Result]) postMortem() error {
	select {
	case <-w.exited:
	case <-time.After(5 * time.Second):
		w.Close()
		return fmt.Errorf("%w: its answer was garbled", ErrCrashed)
	}
	w.Close()
	return explainExit(w.process.ProcessState, w.output.String())
}

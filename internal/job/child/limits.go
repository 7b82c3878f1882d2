package child

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	// checkInterval lets a worker pass its memory limit by some tens of megabytes at most.
	checkInterval = 25 * time.Millisecond
	// exitStopped is the status of a worker that was told to stop in the middle of a job.
	exitStopped = 128 + int(syscall.SIGTERM)
)

// exceeded reports a limit that a working process has passed.
func (c Command) exceeded(pid int, silence time.Duration) error {
	if c.Silence > 0 && silence > c.Silence {
		return fmt.Errorf("%w: no progress for %v", ErrHung, c.Silence)
	}
	if c.Memory > 0 && privateMemory(pid) > c.Memory {
		return fmt.Errorf("%w: it needs more than %d MiB", ErrMemory, c.Memory>>20)
	}
	return nil
}

// privateMemory returns a process's resident bytes that no file backs, or 0 if it is gone.
// Resource limits cannot do this: they count address space, of which Go and CUDA reserve plenty.
func privateMemory(pid int) int64 {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0
	}
	var size, resident, shared int64
	if _, err := fmt.Sscan(string(statm), &size, &resident, &shared); err != nil {
		return 0
	}
	return (resident - shared) * int64(os.Getpagesize())
}

// lastWords keeps the end of a worker's output, with room for a whole Go traceback.
type lastWords struct{ text []byte }

func (l *lastWords) Write(p []byte) (int, error) {
	const keep = 256 << 10
	l.text = append(l.text, p...)
	if len(l.text) > 2*keep {
		l.text = append([]byte(nil), l.text[len(l.text)-keep:]...)
	}
	return len(p), nil
}

func (l *lastWords) String() string { return string(l.text) }

// explainExit turns the end of a worker into an error of one line.
func explainExit(state *os.ProcessState, output string) error {
	status, _ := state.Sys().(syscall.WaitStatus)
	if status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM || status.ExitStatus() == exitStopped {
		return ErrKilled
	}
	cause := state.String()
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		cause = line
		// What follows these is a traceback.
		if strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:") || strings.HasPrefix(line, "SIG") {
			break
		}
	}
	if strings.HasPrefix(cause, "fatal error:") && strings.Contains(cause, "memory") {
		return ErrMemory
	}
	return fmt.Errorf("%w: %.300s", ErrCrashed, cause)
}

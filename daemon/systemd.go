package daemon

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

// notify tells systemd, if it started the daemon.
func notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		slog.Warn("systemd could not be notified", "error", err)
	}
}

// feedWatchdog tells systemd that all is well, for as long as ping returns without an error.
func feedWatchdog(ctx context.Context, ping func() error) {
	limit, err := systemd.SdWatchdogEnabled(false)
	if err != nil || limit == 0 {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(limit / 4):
			if ping() == nil {
				notify(systemd.SdNotifyWatchdog)
			}
		}
	}
}

// NewLogger returns a logger of lines of text, in the journal's form if that is where they go.
func NewLogger(w io.Writer) *slog.Logger {
	if os.Getenv("JOURNAL_STREAM") == "" {
		return slog.New(slog.NewTextHandler(w, nil))
	}
	return slog.New(slog.NewTextHandler(journal{w}, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{} // the journal has its own
		}
		return a
	}}))
}

// journal turns each line's level into the priority prefix of sd-daemon(3).
type journal struct{ io.Writer }

func (j journal) Write(line []byte) (int, error) {
	level, rest, _ := bytes.Cut(line, []byte(" "))
	prefix := map[string]string{"level=ERROR": "<3>", "level=WARN": "<4>", "level=INFO": "<6>"}[string(level)]
	_, err := j.Writer.Write(append([]byte(prefix), rest...))
	return len(line), err
}

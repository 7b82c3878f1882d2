package daemon

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"voxroom/config"
	"voxroom/internal/api"
)

// followFile signals each change to a file, once it has stood for a second, until the context ends.
func followFile(ctx context.Context, path string) <-chan struct{} {
	if path == "" {
		return nil
	}
	changes := make(chan struct{}, 1)
	known, _ := os.ReadFile(path) // one that cannot be read counts as empty here, and reload says why
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for last := known; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			now, _ := os.ReadFile(path)
			if bytes.Equal(now, last) && !bytes.Equal(now, known) && len(changes) == 0 {
				known = now
				changes <- struct{}{}
			}
			last = now
		}
	}()
	return changes
}

// reload starts the scheduler again with new settings. Viewers stay connected. Unless an admin has
// asked for it, it changes nothing about what may be deleted: editors save files half typed.
func (d *daemon) reload(ctx context.Context, load func() (*config.Settings, error), asked bool) {
	old := d.current.Load().settings
	settings, err := CheckSettings(load)
	problem := api.Problem{Code: "settings", Text: "the new settings were not applied", Remedy: "mend the file; 'voxroom config check' tries it too"}
	switch {
	case err != nil:
	case settings.State != old.State || settings.Socket != old.Socket || settings.Outbox() != old.Outbox() ||
		settings.Access.Readers != old.Access.Readers || settings.Access.Admins != old.Access.Admins:
		err, problem.Remedy = errors.New("state, socket, pacs.outbox, access.readers and access.admins change only on a restart"), "restart the daemon, or undo that change"
	case !asked && !settings.DeletesLike(old):
		err, problem.Remedy = errors.New("they change what may be deleted"), "if that is meant, confirm it with 'systemctl reload voxroom', or send SIGHUP"
	}
	d.board.Track("", problem, err)
	if err == nil && (asked || !settings.Equal(old)) {
		d.end()
		d.begin(ctx, settings)
		slog.Info("reloaded", "drop", settings.DropPaths())
	}
}

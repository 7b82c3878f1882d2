package cli

import (
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/daemon"
)

func newServe() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Watch the drop folders, prepare what arrives, and serve it on a socket",
		Long: "Watch the drop folders, prepare what arrives, and serve it on a socket.\n\n" +
			"It needs no settings file. SIGHUP reloads the settings; SIGTERM and Ctrl-C stop it.",
		Args: cobra.NoArgs,
	}
	load := settingsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		slog.SetDefault(daemon.NewLogger(cmd.ErrOrStderr()))
		return daemon.Run(cmd.Context(), load)
	}
	return cmd
}

// settingsFlags adds the flags that choose the daemon's settings, and returns what loads them.
func settingsFlags(cmd *cobra.Command) func() (*config.Settings, error) {
	var overrides config.Overrides
	flags := cmd.Flags()
	file := flags.String("config", "", "settings `file` (default ~/.config/voxroom/voxroom.toml or, for root, /etc/voxroom/voxroom.toml, if there)")
	flags.StringArrayVar(&overrides.Drops, "drop", nil, "`folder` to watch; may be repeated (default ~/voxroom-drop or, for root, /var/spool/voxroom/drop)")
	flags.StringVar(&overrides.State, "state", "", "`folder` for the store (default ~/.local/state/voxroom or, for root, /var/lib/voxroom)")
	flags.StringVar(&overrides.Socket, "socket", "", "`path` of the socket (default $VOXROOM_SOCKET, else voxroom/voxroom.sock in $XDG_RUNTIME_DIR or, for root, /run)")
	settle := flags.Duration("settle", 5*time.Second, "how long a series must go without a new file before it is built")
	return func() (*config.Settings, error) {
		if *settle < 0 {
			return nil, usageError{errors.New("--settle cannot be negative")}
		}
		if flags.Changed("settle") {
			overrides.Settle = settle
		}
		return config.LoadSettings(*file, overrides)
	}
}

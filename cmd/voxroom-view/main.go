// Command voxroom-view shows the scans of a voxroom daemon.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"voxroom/internal/api"
	"voxroom/viewer"
	"voxroom/viewer/display"
	"voxroom/viewer/remote"
	"voxroom/viewer/render"
)

// GLFW and the GL context need the main thread.
func init() { runtime.LockOSThread() }

func main() {
	// The heap is mostly voxels, which cost nothing to scan and should not be kept twice over.
	debug.SetGCPercent(20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var started bool
	err := newCommand(&started).ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "voxroom-view:", err)
	if !started {
		fmt.Fprintln(os.Stderr, "See 'voxroom-view --help'.")
		os.Exit(2)
	}
	os.Exit(1)
}

// newCommand sets *started once the command line has been found right.
func newCommand(started *bool) *cobra.Command {
	var options display.Options
	var socket, screenshot, size string
	var check bool
	cmd := &cobra.Command{
		Use:   "voxroom-view [ID | PATH...]",
		Short: "Read scans and their structures",
		Long: "voxroom-view shows the worklist of a voxroom daemon, and opens the series ID or else the latest scan.\n" +
			"Files and folders are imported into the daemon, and then opened.\n" +
			"Press ? in the window for the mouse buttons and keys.\n\nExit status: 0 done, 1 failed, 2 wrong usage.",
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := parseSize(size, &options); err != nil {
				return err
			}
			if err := parseTargets(args, cmd.Flags().Changed("study"), &options); err != nil {
				return err
			}
			*started = true
			for _, path := range options.Import {
				if _, err := os.Stat(path); err != nil {
					return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
				}
			}
			if check {
				return printRenderer(cmd)
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options.Daemon, options.ReadLabels = api.NewClient(socket), viewer.LabelsBy(filepath.Join(filepath.Dir(self), "voxroom"), socket)
			if screenshot != "" {
				return saveScreenshot(cmd.Context(), options, screenshot)
			}
			return show(cmd.Context(), options, socket)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&socket, "socket", api.DefaultSocket(), "`PATH` of the daemon's socket")
	flags.StringVar(&screenshot, "screenshot", "", "draw the window into `F.png` once everything has loaded, and exit; needs no display")
	flags.StringVar(&options.Open.Study, "study", "", "open the study with this accession `NUMBER` or UID, in the running viewer if there is one")
	flags.BoolVar(&check, "check", false, "start OpenGL without a window, print what renders, and exit")
	flags.BoolVar(&options.HideIdentity, "hide-identity", false, "start with names, IDs, dates and descriptions hidden")
	flags.StringVar(&size, "size", "", "`WIDTHxHEIGHT` in pixels (default: the whole screen, or 1920x1080 for a screenshot)")
	flags.Float32Var(&options.Scale, "scale", 0, "magnify text and controls by `FACTOR` (default: as the desktop does)")
	return cmd
}

// parseTargets tells a series' ID from files. A file that is named like an ID takes ./ before it.
func parseTargets(args []string, study bool, o *display.Options) error {
	// An empty one from a script must not open whoever came last.
	if study && (o.Open.Study == "" || len(args) > 0) || slices.Contains(args, "") {
		return errors.New("give either an ID, files or --study, and not an empty one")
	}
	if len(args) == 1 {
		if _, err := os.Lstat(args[0]); api.IsID(args[0]) || err != nil && !strings.ContainsAny(args[0], "./") {
			o.Open.Series = args[0]
			return nil
		}
	}
	o.Import = args
	return nil
}

// show opens a window, unless a running one takes the study that is asked for.
func show(ctx context.Context, options display.Options, socket string) error {
	socket, err := filepath.Abs(socket) // a relative path names another daemon in another folder
	if err != nil {
		return err
	}
	options.Remote = remote.Address(os.Getenv("DISPLAY"), socket)
	if options.Open.Study != "" {
		if err := remote.Send(options.Remote, options.Open); !errors.Is(err, remote.ErrNoViewer) {
			return err
		}
	}
	return display.Run(ctx, options)
}

func printRenderer(cmd *cobra.Command) error {
	if err := render.StartHeadless(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), render.Renderer())
	return err
}

func parseSize(size string, o *display.Options) error {
	if o.Scale != 0 && !(o.Scale >= 0.75 && o.Scale <= 4) {
		return errors.New("--scale must be from 0.75 to 4")
	}
	if size == "" {
		return nil
	}
	const largest = 8192
	least := display.MinSize.Mul(int(100 * max(o.Scale, 1))).Div(100)
	if _, err := fmt.Sscanf(size+"\n", "%dx%d\n", &o.Size.X, &o.Size.Y); err != nil ||
		o.Size.X < least.X || o.Size.Y < least.Y || max(o.Size.X, o.Size.Y) > largest {
		return fmt.Errorf("--size must be from %dx%d to %dx%d, not %q", least.X, least.Y, largest, largest, size)
	}
	return nil
}

func saveScreenshot(ctx context.Context, options display.Options, path string) error {
	picture, err := display.Screenshot(ctx, options)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	// It shows a patient, so others get no access to it.
	if err := renameio.WriteFile(path, encoded.Bytes(), 0o600); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

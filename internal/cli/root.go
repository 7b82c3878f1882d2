// Package cli holds the commands of the voxroom executable, one to a file.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// usageError is a mistake on the command line that only the command itself can see.
type usageError struct{ error }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "voxroom",
		Short: "Prepare scans so that any structure in them can be isolated in seconds",
		Long: "voxroom watches folders for DICOM, NIfTI and HDF5 scans, analyses them and serves them to voxroom-view.\n\n" +
			"Exit status: 0 done, 1 failed or some input damaged, 2 wrong usage.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newClassify(),
		newConvert(),
		newProcess(),
		newScribble(),
		newTrain(),
		newEvaluate(),
		newExport(),
		newLabels(),
		newSend(),
		newOutbox(),
		newDeliver(),
		newResnet3D(),
		newServe(),
		newList(),
		newImport(),
		newStructures(),
		newStatus(),
		newRetry(),
		newPin(),
		newErase(),
		newAudit(),
		newBackup(),
		newDoctor(),
		newConfig(),
		newModel(),
		newReanalyse(),
		newTeach(),
		newLessons(),
		newWorker(),
	)
	return root
}

// Main runs a command line and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Cobra checks flags and arguments before it runs anything, so an earlier error is one of usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "voxroom:", err)
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

// printJSON writes the one JSON value of a command run with --json.
func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printResult writes value as JSON, or else what show writes, in columns parted by tabs.
func printResult(cmd *cobra.Command, asJSON bool, value any, show func(io.Writer)) error {
	if asJSON {
		return printJSON(cmd, value)
	}
	out := bufio.NewWriter(cmd.OutOrStdout()) // the table writes each cell by itself
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	show(table)
	return cmp.Or(table.Flush(), out.Flush())
}

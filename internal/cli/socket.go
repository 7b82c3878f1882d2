package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

// partialError fails a command whose result is printed all the same.
type partialError struct{ error }

// withDaemon completes a command that asks the daemon. run returns the value for --json, and what
// prints it for people, in columns parted by tabs.
func withDaemon(cmd *cobra.Command, run func(client *api.Client, args []string) (value any, show func(io.Writer), err error)) *cobra.Command {
	socket := cmd.Flags().String("socket", "", "`path` of the daemon's socket (default $VOXROOM_SOCKET, else your own daemon's, else the machine's)")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON value")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		value, show, err := run(api.NewClient(cmp.Or(*socket, api.DefaultSocket())), args)
		if err != nil && !errors.As(err, new(partialError)) {
			return err
		}
		return cmp.Or(printResult(cmd, *asJSON, value, show), err)
	}
	return cmd
}

// printCells writes a row of a table. Text from a file must not steer the terminal.
func printCells(w io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
				return ' '
			}
			return r
		}, cell)
	}
	fmt.Fprintln(w, strings.Join(cells, "\t"))
}

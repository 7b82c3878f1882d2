package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"voxroom/daemon"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, folders, models, GPU, OpenGL and daemon",
		Long:  "Check the settings, folders, models, GPU, OpenGL and daemon. It takes the flags of serve, and changes nothing.",
		Args:  cobra.NoArgs,
	}
	load := settingsFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print one JSON value")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := daemon.Examine(cmd.Context(), load)
		var faults error
		if slices.ContainsFunc(findings, func(f daemon.Finding) bool { return f.Verdict == daemon.Fault }) {
			faults = errors.New("there are faults to mend")
		}
		err := printResult(cmd, *asJSON, findings, func(table io.Writer) {
			for _, f := range findings {
				for line := range strings.Lines(f.Detail) {
					printCells(table, string(f.Verdict), f.Check, strings.TrimSpace(line))
				}
				if f.Remedy != "" {
					printCells(table, "", "", "Remedy: "+f.Remedy)
				}
			}
		})
		return errors.Join(err, faults)
	}
	return cmd
}

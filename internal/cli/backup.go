package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"voxroom/internal/api"
)

func newBackup() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE.tar",
		Short: "Copy the running daemon's store to an archive",
		Long: "Copy the running daemon's store, and what waits for the PACS, to an archive, which holds patients' data and is not encrypted.\n" +
			"To restore it, stop the daemon and unpack it with tar into an empty state folder.",
		Args: cobra.ExactArgs(1),
	}
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		path := args[0]
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, nil, usageError{fmt.Errorf("%s is not a file", path)}
		}
		// An earlier backup stays until this one is whole.
		file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
		if err != nil {
			return nil, nil, err
		}
		defer file.Cleanup() //nolint:errcheck // an error of the backup itself matters more
		if err := client.Backup(cmd.Context(), file); err != nil {
			return nil, nil, err
		}
		return map[string]string{"file": path}, func(io.Writer) {}, file.CloseAtomicallyReplace()
	})
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"voxroom/config"
	"voxroom/daemon"
	"voxroom/internal/api"
	"voxroom/internal/outbox"
)

func newSend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send ID",
		Short: "Send a series' structures to the PACS, as a DICOM SEG",
		Long:  "Put a series' structures into the outbox as a DICOM SEG. 'voxroom outbox' shows when the PACS has it.",
		Args:  cobra.ExactArgs(1),
	}
	wanted := cmd.Flags().StringArray("structure", nil, "a structure's `name` or ID; repeatable (default: all)")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		row, chosen, err := chooseStructures(cmd, client, args[0], *wanted)
		if err != nil {
			return nil, nil, err
		}
		var parcels []api.Parcel
		for _, ofVolume := range chosen {
			var ids []string
			for _, s := range ofVolume {
				ids = append(ids, s.ID)
			}
			parcel, err := client.SendToPACS(cmd.Context(), row.ID, ids)
			if err != nil {
				return nil, nil, err
			}
			parcels = append(parcels, parcel)
		}
		return parcels, func(w io.Writer) { printParcels(w, parcels) }, nil
	})
}

func newOutbox() *cobra.Command {
	cmd := &cobra.Command{Use: "outbox [ID]", Short: "List what waits for the PACS, and what it received in the last 30 days", Args: cobra.MaximumNArgs(1)}
	withdraw := cmd.Flags().String("withdraw", "", "first take this waiting `parcel` out")
	return withDaemon(cmd, func(client *api.Client, args []string) (any, func(io.Writer), error) {
		if *withdraw != "" {
			if err := client.Withdraw(cmd.Context(), *withdraw); err != nil {
				return nil, nil, err
			}
		}
		box, err := client.Outbox(cmd.Context(), cmp.Or(args...))
		return box, func(w io.Writer) {
			fmt.Fprintln(w, "PACS:", cmp.Or(box.Destination, "none is named, so sending is off"))
			printParcels(w, box.Parcels)
		}, err
	})
}

func printParcels(w io.Writer, parcels []api.Parcel) {
	if len(parcels) > 0 {
		printCells(w, "PARCEL", "SERIES", "STRUCTURES", "USER", "QUEUED", "STATE")
	}
	for _, p := range parcels {
		printCells(w, p.ID, p.Series, fmt.Sprint(len(p.Structures)), p.User, p.Queued.Local().Format(time.DateTime), p.State())
	}
}

func newDeliver() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deliver",
		Short: "Deliver the outbox to the PACS with storescu, until stopped",
		Long: "Deliver the outbox to the PACS that the daemon's settings name, until stopped. The unit voxroom-pacs runs this.\n" +
			"Give it the flags that serve has.",
		Args: cobra.NoArgs,
	}
	load := settingsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := load()
		if err != nil {
			return err
		} else if settings.PACS.Host == "" {
			return errors.New("name the PACS under [pacs] in the settings first")
		}
		slog.SetDefault(daemon.NewLogger(cmd.ErrOrStderr()))
		outbox.Folder(settings.Outbox()).Deliver(cmd.Context(), func() (config.PACS, error) {
			settings, err := load()
			if err != nil {
				return config.PACS{}, err
			}
			return settings.PACS, nil
		})
		return nil
	}
	return cmd
}

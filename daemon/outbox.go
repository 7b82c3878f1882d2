package daemon

import (
	"fmt"
	"slices"

	"voxroom/config"
	"voxroom/internal/api"
	"voxroom/internal/outbox"
)

// describeOutbox adds what waits for the PACS to the status, and a problem if any of it is stuck.
func describeOutbox(settings *config.Settings, status *api.Status) {
	waiting, err := outbox.Folder(settings.Outbox()).Waiting()
	status.Outbox = api.Outbox{Destination: settings.PACS.Destination(), Parcels: waiting}
	problem := api.Problem{Code: "pacs", Remedy: "check the PACS and [pacs] in the settings; attempts go on by themselves, and 'voxroom outbox' lists them"}
	switch n := slices.IndexFunc(waiting, func(p api.Parcel) bool { return p.Stuck() != "" }); {
	case err != nil:
		problem.Text, problem.Remedy = "the outbox cannot be read: "+err.Error(), "let the daemon's user read and write "+settings.Outbox()
	case n < 0:
		return
	default:
		if problem.Text = fmt.Sprintf("%d waiting for the PACS: %s", len(waiting), waiting[n].Stuck()); waiting[n].Held {
			problem.Remedy = "'voxroom outbox' lists them; run 'voxroom send' or 'voxroom outbox --withdraw' for each"
		} else if waiting[n].Attempts == 0 {
			problem.Remedy = "run 'systemctl enable --now voxroom-pacs', or 'voxroom deliver' beside a daemon of your own"
		}
	}
	status.Problems = append(status.Problems, problem)
}

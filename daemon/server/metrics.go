package server

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// metrics gives the status in Prometheus's text format.
func (s *Server) metrics(w http.ResponseWriter, _ *http.Request, _ peer) error {
	status := s.Status()
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	// Samples are keyed by their labels, whose values are all our own words.
	gauge := func(name, help string, samples map[string]int64) {
		fmt.Fprintf(w, "# HELP voxroom_%s %s\n# TYPE voxroom_%[1]s gauge\n", name, help)
		for _, labels := range slices.Sorted(maps.Keys(samples)) {
			fmt.Fprintf(w, "voxroom_%s%s %d\n", name, labels, samples[labels])
		}
	}
	states, problems := map[string]int64{}, map[string]int64{}
	for state, count := range status.Series {
		states[fmt.Sprintf("{state=%q}", state)] = int64(count)
	}
	for _, problem := range status.Problems {
		problems[fmt.Sprintf("{code=%q}", problem.Code)]++
	}
	gauge("series", "Rows of the worklist.", states)
	gauge("unread_files", "Dropped files that wait to be read.", map[string]int64{"": int64(status.Unread)})
	gauge("problems", "Problems that voxroom status shows.", problems)
	gauge("backend", "The backend that analyses.", map[string]int64{fmt.Sprintf("{name=%q}", status.Backend): 1})
	gauge("store_bytes", "Size of the stored arrays.", map[string]int64{"": status.Disk.Used})
	gauge("free_bytes", "Room left on the store's file system.", map[string]int64{"": status.Disk.Free})
	gauge("start_time_seconds", "When the daemon started, in Unix time.", map[string]int64{"": status.Started.Unix()})
	return nil
}

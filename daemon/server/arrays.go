package server

import (
	"io"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"voxroom/daemon/store"
	"voxroom/internal/api"
)

// viewTime is how long one record of a viewing stands for all of a user's reads of a series.
const viewTime = 10 * time.Minute

type view struct {
	uid    int
	series string
}

// volumeOf returns the volume that a request names, or one that no series has.
func volumeOf(r *http.Request) api.VolumeRef {
	revision, revisionErr := strconv.Atoi(r.PathValue("revision"))
	index, indexErr := strconv.Atoi(r.PathValue("volume"))
	if revisionErr != nil || indexErr != nil {
		return api.VolumeRef{}
	}
	return api.VolumeRef{Series: r.PathValue("id"), Revision: revision, Index: index}
}

func (s *Server) volumeFile(suffix string) handler {
	return func(w http.ResponseWriter, r *http.Request, who peer) error {
		array, err := s.Store.OpenVolume(volumeOf(r), suffix)
		if err != nil {
			return err
		}
		return s.send(w, r, who, array)
	}
}

func (s *Server) analysisFile(name string) handler {
	return func(w http.ResponseWriter, r *http.Request, who peer) error {
		array, err := s.Store.OpenAnalysis(r.PathValue("id"), name)
		if err != nil {
			return err
		}
		return s.send(w, r, who, array)
	}
}

// send serves an array, or a range of it, and closes it. Damage that is found once the answer has
// begun cuts the answer short of its stated length.
func (s *Server) send(w http.ResponseWriter, r *http.Request, who peer, array *store.Array) error {
	defer array.Close()
	if strings.Contains(r.Header.Get("Range"), ",") {
		return &api.Error{Status: http.StatusRequestedRangeNotSatisfiable, Message: "ask for one range at a time"}
	}
	contentType := "application/octet-stream"
	if strings.HasSuffix(array.Path(), ".json") {
		contentType = "application/json"
		if err := array.Check(); err != nil {
			return err
		}
	}
	s.recordView(who, array.Series)
	w.Header().Set("Content-Type", contentType)
	http.ServeContent(inLargeWrites{w}, r, "", time.Time{}, io.NewSectionReader(array, 0, array.Size()))
	return nil
}

// inLargeWrites spares the system calls that copying 32 KiB at a time would take.
type inLargeWrites struct{ http.ResponseWriter }

func (w inLargeWrites) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{w.ResponseWriter}, r, make([]byte, 256<<10))
}

func (s *Server) recordView(who peer, series string) {
	key := view{who.UID, series}
	s.mutex.Lock()
	fresh := time.Since(s.viewed[key]) > viewTime
	if fresh {
		maps.DeleteFunc(s.viewed, func(_ view, at time.Time) bool { return time.Since(at) > viewTime })
		s.viewed[key] = time.Now()
	}
	s.mutex.Unlock()
	if !fresh {
		return
	}
	// A full disk must not keep a radiologist from a scan, so the log stands in for the trail.
	if err := s.Store.RecordView(who.actor(), series); err != nil {
		slog.Error("a viewing could not be entered in the audit trail", "uid", who.UID, "series", series, "error", err)
	}
}

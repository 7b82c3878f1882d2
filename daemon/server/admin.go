package server

import (
	"log/slog"
	"net/http"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/outbox"
)

func namesOf(r *http.Request) api.Names { return api.Names(r.URL.Query().Get("names")) }

func (s *Server) patient(w http.ResponseWriter, r *http.Request, _ peer) error {
	rows, err := s.Store.Patient(r.PathValue("id"), namesOf(r))
	return answer(w, rows, err)
}

func (s *Server) erase(w http.ResponseWriter, r *http.Request, who peer) error {
	erased, err := s.eraseWithParcels(who.actor(), r.PathValue("id"), namesOf(r))
	return answer(w, erased, err)
}

func (s *Server) audit(w http.ResponseWriter, r *http.Request, _ peer) error {
	var since time.Time
	if text := r.URL.Query().Get("since"); text != "" && since.UnmarshalText([]byte(text)) != nil {
		return badRequest("write since as in 2027-01-31T08:00:00Z")
	}
	records, err := s.Store.Audit(since, r.URL.Query().Get("series"))
	return answer(w, records, err)
}

// begun notes whether any of an answer has been written.
type begun struct {
	http.ResponseWriter
	yes bool
}

func (b *begun) Write(p []byte) (int, error) {
	b.yes = true
	return b.ResponseWriter.Write(p)
}

func (s *Server) backup(w http.ResponseWriter, _ *http.Request, who peer) error {
	w.Header().Set("Content-Type", "application/x-tar")
	archive := &begun{ResponseWriter: w}
	err := s.Store.Backup(who.actor(), archive, func(dir string) error { return s.outbox().CopyWaiting(outbox.Folder(dir)) })
	if err != nil && archive.yes {
		slog.Error("a backup was cut short", "error", err)
		panic(http.ErrAbortHandler) // so that the client does not see a proper end
	}
	return err
}

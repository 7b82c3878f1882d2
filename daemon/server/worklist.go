package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"voxroom/daemon/store"
	"voxroom/internal/api"
)

func (s *Server) status(w http.ResponseWriter, _ *http.Request, _ peer) error {
	return answer(w, s.Status(), nil)
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request, _ peer) error {
	return answer(w, s.Store.Worklist.Rows(), nil)
}

func (s *Server) series(w http.ResponseWriter, r *http.Request, _ peer) error {
	row, found := s.Store.Worklist.Row(r.PathValue("id"))
	if !found {
		return store.ErrNotFound
	}
	return answer(w, row, nil)
}

// then answers a change to a series with its row.
func (s *Server) then(w http.ResponseWriter, r *http.Request, err error) error {
	if err != nil {
		return err
	}
	return s.series(w, r, peer{})
}

func (s *Server) prioritise(w http.ResponseWriter, r *http.Request, _ peer) error {
	return s.then(w, r, s.Store.Prioritise(r.PathValue("id")))
}

func (s *Server) retry(w http.ResponseWriter, r *http.Request, who peer) error {
	return s.then(w, r, s.Store.Retry(who.actor(), r.PathValue("id"), s.Settings().Settle()))
}

func (s *Server) pin(w http.ResponseWriter, r *http.Request, who peer) error {
	return s.then(w, r, s.Store.Pin(who.actor(), r.PathValue("id"), r.Method == http.MethodPut))
}

// eventGap lets a burst of changes merge into few events.
const eventGap = 20 * time.Millisecond

func (s *Server) events(w http.ResponseWriter, r *http.Request, _ peer) error {
	w.Header().Set("Content-Type", "text/event-stream")
	// It ends only when the client has gone.
	_ = s.Store.Worklist.Follow(r.Context(), func(event api.Event) error {
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
			return err
		}
		defer time.Sleep(eventGap)
		return http.NewResponseController(w).Flush()
	})
	return nil
}

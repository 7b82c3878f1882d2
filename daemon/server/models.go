package server

import (
	"net/http"
	"strconv"

	"voxroom/daemon/store"
	"voxroom/internal/api"
)

func (s *Server) catalogue(w http.ResponseWriter, r *http.Request, who peer) error {
	s.refreshModels(r)
	catalogue := s.Library.Catalogue()
	catalogue.MayTeach = who.teaches(s.Settings())
	return answer(w, catalogue, nil)
}

// refreshModels lets a request that follows a change to the model files see it.
func (s *Server) refreshModels(r *http.Request) {
	s.Library.Refresh(r.Context(), s.Settings().ModelsDir())
}

func (s *Server) setType(w http.ResponseWriter, r *http.Request, who peer) error {
	s.refreshModels(r)
	return s.then(w, r, s.Library.SetType(who.actor(), r.PathValue("id"), r.PathValue("name"), who.teaches(s.Settings())))
}

func (s *Server) setModel(w http.ResponseWriter, r *http.Request, who peer) error {
	s.refreshModels(r)
	return s.then(w, r, s.Library.SetModel(who.actor(), r.PathValue("id"), r.PathValue("name")))
}

func (s *Server) analyseVolume(w http.ResponseWriter, r *http.Request, _ peer) error {
	index, err := strconv.Atoi(r.PathValue("volume"))
	if err != nil {
		return store.ErrNotFound
	}
	return s.then(w, r, s.Store.AnalyseVolume(r.PathValue("id"), index))
}

// stale lists the stale rows, and on a POST queues them.
func (s *Server) stale(w http.ResponseWriter, r *http.Request, who peer) error {
	s.refreshModels(r)
	rows, err := s.Library.Stale(r.Context())
	if err == nil && r.Method == http.MethodPost {
		var ids []string
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
		err = s.Store.Reanalyse(who.actor(), ids)
	}
	return answer(w, rows, err)
}

func (s *Server) lessons(w http.ResponseWriter, _ *http.Request, _ peer) error {
	stored, err := s.Store.Lessons()
	lessons := []api.Lesson{}
	for _, lesson := range stored {
		lessons = append(lessons, lesson.Lesson)
	}
	return answer(w, lessons, err)
}

func (s *Server) unteach(w http.ResponseWriter, r *http.Request, who peer) error {
	return s.then(w, r, s.Store.Unteach(who.actor(), r.PathValue("id")))
}

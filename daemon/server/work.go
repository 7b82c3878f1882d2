package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/export"
	"voxroom/internal/volume"
)

const maxNameLength = 256

var methodWord = regexp.MustCompile(`^[a-z-]{0,32}$`)

// onWire returns a stored work as an api.Structure or an api.Measurement.
func onWire(w store.Work) (any, error) {
	if w.Kind == store.Structure {
		return asStructure(w)
	}
	m := &api.Measurement{Work: w.Work}
	return m, json.Unmarshal(w.Fields, m)
}

func asStructure(w store.Work) (*api.Structure, error) {
	s := &api.Structure{Work: w.Work, Mask: w.Mask, State: w.State}
	return s, json.Unmarshal(w.Fields, s)
}

func answerWork(w http.ResponseWriter, work store.Work, err error) error {
	if err != nil {
		return err
	}
	value, err := onWire(work)
	return answer(w, value, err)
}

func (s *Server) listWorks(kind store.WorkKind) handler {
	return func(w http.ResponseWriter, r *http.Request, who peer) error {
		works, err := s.Store.Works(r.PathValue("id"), kind, r.URL.Query().Get("all") == "1")
		if err != nil {
			return err
		}
		values := make([]any, len(works))
		for i, work := range works {
			if values[i], err = onWire(work); err != nil {
				return err
			}
			s.recordView(who, work.Series)
		}
		return answer(w, values, nil)
	}
}

func versionOf(r *http.Request) (int, error) {
	version, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("version"), "0"))
	if err != nil {
		return 0, badRequest("version must be a whole number")
	}
	return version, nil
}

func (s *Server) readWork(kind store.WorkKind) handler {
	return func(w http.ResponseWriter, r *http.Request, who peer) error {
		version, err := versionOf(r)
		if err != nil {
			return err
		}
		work, err := s.Store.Work(kind, r.PathValue("id"), version)
		if err == nil {
			s.recordView(who, work.Series)
		}
		return answerWork(w, work, err)
	}
}

func (s *Server) deleteWork(kind store.WorkKind) handler {
	return func(w http.ResponseWriter, r *http.Request, who peer) error {
		version, err := versionOf(r)
		if err != nil {
			return err
		} else if version == 0 {
			return badRequest("say which version to delete, as in ?version=3")
		}
		deleted, err := s.Store.Delete(who.actor(), kind, r.PathValue("id"), version)
		return answer(w, deleted, err)
	}
}

func (s *Server) saveStructure(w http.ResponseWriter, r *http.Request, who peer) error {
	size := min(r.ContentLength, maxStructureBytes)
	if size < 0 { // not stated
		size = maxStructureBytes
	}
	if s.saving.Acquire(r.Context(), size) != nil {
		return nil // the client has gone
	}
	defer s.saving.Release(size)
	var in api.Structure
	switch err := readJSON(r, &in); {
	case err != nil:
		return err
	case in.Opacity < 0 || in.Opacity > 1:
		return badRequest("opacity must lie between 0 and 1")
	case !methodWord.MatchString(in.Method):
		return badRequest("method must be one word in small letters")
	}
	return s.save(w, r, who, store.Work{Kind: store.Structure, Work: in.Work, Mask: in.Mask, State: in.State}, in.Name,
		map[string]any{"colour": in.Colour, "opacity": in.Opacity, "method": in.Method})
}

func (s *Server) saveMeasurement(w http.ResponseWriter, r *http.Request, who peer) error {
	var in api.Measurement
	switch err := readJSON(r, &in); {
	case err != nil:
		return err
	case len(in.Points) == 0 || len(in.Points) != in.Shape.Points():
		return badRequest("shape must be length, with 2 points, or angle or ellipse, with 3")
	}
	return s.save(w, r, who, store.Work{Kind: store.Measurement, Work: in.Work}, in.Name,
		map[string]any{"shape": in.Shape, "points": in.Points, "normal": in.Normal})
}

func (s *Server) save(w http.ResponseWriter, r *http.Request, who peer, work store.Work, name string, fields map[string]any) (err error) {
	switch id := r.PathValue("id"); {
	case !api.IsID(id) || cmp.Or(work.ID, id) != id:
		return badRequest("the ID must be 16 random hexadecimal digits, and the same in the address and the body")
	case utf8.RuneCountInString(name) > maxNameLength:
		return badRequest("the name is longer than %d characters", maxNameLength)
	default:
		work.ID, fields["name"] = id, name
	}
	if work.Fields, err = json.Marshal(fields); err != nil {
		return err
	}
	work.Work, err = s.Store.Save(who.actor(), work)
	work.Mask, work.State = nil, nil
	return answerWork(w, work, err)
}

func (s *Server) setSpacing(w http.ResponseWriter, r *http.Request, who peer) error {
	const least, most = 1e-9, 1e3 // mm
	var mm volume.Vec
	if err := readJSON(r, &mm); err != nil {
		return err
	} else if slices.Min(mm[:]) < least || slices.Max(mm[:]) > most {
		return badRequest("give three spacings, each from %g to %g mm", least, most)
	}
	return s.then(w, r, s.Store.SetSpacing(who.actor(), r.PathValue("id"), mm))
}

// recordExport takes no free text, which could put a name into the audit trail.
func (s *Server) recordExport(w http.ResponseWriter, r *http.Request, who peer) error {
	var in api.Export
	switch err := readJSON(r, &in); {
	case err != nil:
		return err
	case !slices.Contains(export.Formats, export.Format(in.Format)):
		return badRequest("format must be one of %v", export.Formats)
	case slices.ContainsFunc(in.Structures, func(id string) bool { return !api.IsID(id) }):
		return badRequest("structures must be their IDs")
	}
	return s.then(w, r, s.Store.RecordExport(who.actor(), r.PathValue("id"), in))
}

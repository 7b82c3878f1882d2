package server

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/export"
	"voxroom/internal/outbox"
	"voxroom/internal/volume"
)

func conflict(format string, args ...any) error {
	return &api.Error{Status: http.StatusConflict, Message: fmt.Sprintf(format, args...)}
}

func (s *Server) outbox() outbox.Folder { return outbox.Folder(s.Settings().Outbox()) }

func (s *Server) listOutbox(w http.ResponseWriter, r *http.Request, _ peer) error {
	parcels, err := s.outbox().Parcels(r.URL.Query().Get("series"))
	return answer(w, api.Outbox{Destination: s.Settings().PACS.Destination(), Parcels: parcels}, err)
}

// sendToPACS makes the SEG here, from the store alone, so that no client can send one patient's
// voxels under another's name.
func (s *Server) sendToPACS(w http.ResponseWriter, r *http.Request, who peer) error {
	if s.Settings().PACS.Host == "" {
		return conflict("sending is off until an admin names the PACS under [pacs] in the daemon's settings")
	}
	var shipment api.Shipment
	if err := readJSON(r, &shipment); err != nil {
		return err
	} else if len(shipment.Structures) == 0 {
		return badRequest("name the structures to send")
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	parcel := api.Parcel{ID: api.NewID(), Series: r.PathValue("id"), Structures: map[string]int{}, User: who.actor().Name, Queued: time.Now().UTC()}
	set, err := s.gather(parcel, shipment.Structures)
	if err != nil {
		return err
	}
	earlier, err := s.outbox().Parcels(parcel.Series)
	if err != nil {
		return err
	}
	n := slices.IndexFunc(earlier, func(p api.Parcel) bool { return p.Waiting() && maps.Equal(p.Structures, parcel.Structures) })
	if n >= 0 && !earlier[n].Held {
		return answer(w, earlier[n], nil)
	}
	if err := s.Store.RecordExport(who.actor(), parcel.Series, api.Export{Format: "pacs", Structures: slices.Sorted(maps.Keys(parcel.Structures))}); err != nil {
		return err
	}
	if n >= 0 { // The held SEG goes, so that a PACS that has it already knows it by its UID.
		parcel.ID = earlier[n].ID
		return answer(w, parcel, s.outbox().Record(parcel))
	}
	return answer(w, parcel, s.outbox().Put(parcel, set.WriteSEG))
}

// gather reads structures that are fit to send, and notes their versions in the parcel.
func (s *Server) gather(parcel api.Parcel, ids []string) (*export.Set, error) {
	row, found := s.Store.Worklist.Row(parcel.Series)
	if !found {
		return nil, store.ErrNotFound
	} else if row.Disputed {
		return nil, conflict("another series has the same images under a different identity; an admin must erase the wrong one first")
	}
	set := &export.Set{Series: row}
	for _, id := range ids {
		work, err := s.Store.Work(store.Structure, id, 0)
		if err != nil {
			return nil, err
		}
		one, err := asStructure(work)
		switch {
		case err != nil:
			return nil, err
		case one.Series != row.ID || one.Deleted || parcel.Structures[id] > 0:
			return nil, badRequest("%s is not one of this series' structures, or is named twice", id)
		case one.Review:
			return nil, conflict("%q is flagged for review: check it in the viewer first", one.Name)
		}
		if err := set.Add(*one); err != nil {
			return nil, conflict("%v", err)
		}
		parcel.Structures[id] = one.Version
	}
	header, err := s.Store.Header(set.Structures[0].Ref())
	if err != nil {
		return nil, err
	}
	set.Volume = &volume.Volume{Header: header}
	if err := set.Check(export.SEG); err != nil {
		return nil, conflict("%v", err)
	}
	return set, nil
}

func (s *Server) withdraw(w http.ResponseWriter, r *http.Request, who peer) error {
	waiting, err := s.outbox().Waiting()
	n := slices.IndexFunc(waiting, func(p api.Parcel) bool { return p.ID == r.PathValue("id") })
	switch {
	case err != nil:
		return err
	case n < 0:
		return &api.Error{Status: http.StatusNotFound, Message: "no such parcel is waiting; it may have been sent"}
	case who.role < admin && waiting[n].User != who.actor().Name:
		return &api.Error{Status: http.StatusForbidden, Message: "only its sender and the admins may withdraw a parcel"}
	}
	if err := s.Store.RecordExport(who.actor(), waiting[n].Series, api.Export{Format: "pacs-withdrawn", Structures: slices.Sorted(maps.Keys(waiting[n].Structures))}); err != nil {
		return err
	}
	return answer(w, waiting[n], s.outbox().Withdraw(waiting[n]))
}

// eraseWithParcels empties the outbox of a patient first: after a crash in between, the patient can
// still be found and erased again.
func (s *Server) eraseWithParcels(by store.Actor, series string, names api.Names) (erased []string, err error) {
	s.sending.Lock()
	defer s.sending.Unlock()
	rows, err := s.Store.Erasable(series, names)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if err := s.outbox().Erase(row.ID); err != nil {
			return nil, err
		}
	}
	return s.Store.Erase(by, series, names)
}

// Package server answers HTTP on the daemon's Unix socket. docs/api.md describes the calls.
package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"voxroom/config"
	"voxroom/daemon/library"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/analyse"
	"voxroom/internal/volume"
)

// Limits on a request.
const (
	maxHeaderBytes = 16 << 10
	maxBodyBytes   = 1 << 20
	requestTime    = 10 * time.Second
	idleTime       = time.Minute
	// maxStructureBytes takes the mask of a noisy threshold on a large CT.
	maxStructureBytes = 128 << 20
)

const saveStructure = "PUT /v1/structures/{id}"

// largeBodies has the limits that stand in for maxBodyBytes.
var largeBodies = map[string]int64{saveStructure: maxStructureBytes, importScan: 2 * store.MaxUploadBytes}

// Server holds what the handlers need.
type Server struct {
	Store    *store.Store
	Library  *library.Library
	Status   func() api.Status
	Settings func() *config.Settings
	Import   func(context.Context, store.Actor, io.Reader) ([]api.Series, error)

	mutex  sync.Mutex
	viewed map[view]time.Time
	// saving bounds the bytes of structures that are in memory at once.
	saving *semaphore.Weighted
	// sending keeps a parcel from being added while its patient is erased.
	sending sync.Mutex
}

// handler answers a request, unless it returns an error.
type handler func(http.ResponseWriter, *http.Request, peer) error

type route struct {
	pattern string
	needs   role
	handle  handler
}

func (s *Server) routes() []route {
	const aVolume = "GET /v1/series/{id}/revisions/{revision}/volumes/{volume}"
	return []route{
		{"GET /v1/alive", stranger, func(http.ResponseWriter, *http.Request, peer) error { return nil }},
		{"GET /v1/status", reader, s.status},
		{"GET /v1/metrics", reader, s.metrics},
		{"GET /metrics", reader, s.metrics},
		{"GET /v1/events", reader, s.events},
		{"GET /v1/series", reader, s.list},
		{"GET /v1/series/{id}", reader, s.series},
		{aVolume, reader, s.volumeFile(volume.HeaderSuffix)},
		{aVolume + "/voxels", reader, s.volumeFile(volume.SamplesSuffix)},
		{aVolume + "/preview", reader, s.preview},
		{"GET /v1/analyses/{id}", reader, s.analysisFile(analyse.AnalysisFile)},
		{"GET /v1/analyses/{id}/codes", reader, s.analysisFile(analyse.CodesFile)},
		{"GET /v1/analyses/{id}/classes", reader, s.analysisFile(analyse.ClassesFile)},
		{"POST /v1/series/{id}/prioritise", reader, s.prioritise},
		{"POST /v1/series/{id}/retry", reader, s.retry},
		{"PUT /v1/series/{id}/pin", reader, s.pin},

		{importScan, reader, s.importScan},
		{"GET /v1/models", reader, s.catalogue},
		{"PUT /v1/series/{id}/type/{name}", reader, s.setType},
		{"DELETE /v1/series/{id}/type", reader, s.setType},
		{"PUT /v1/series/{id}/model/{name}", reader, s.setModel},
		{"DELETE /v1/series/{id}/model", reader, s.setModel},
		{"POST /v1/series/{id}/volumes/{volume}/analyse", reader, s.analyseVolume},
		{"GET /v1/stale", admin, s.stale},
		{"POST /v1/stale/reanalyse", admin, s.stale},
		{"GET /v1/lessons", admin, s.lessons},
		{"DELETE /v1/lessons/{id}", admin, s.unteach},

		{"GET /v1/series/{id}/structures", reader, s.listWorks(store.Structure)},
		{"GET /v1/structures/{id}", reader, s.readWork(store.Structure)},
		{saveStructure, reader, s.saveStructure},
		{"DELETE /v1/structures/{id}", reader, s.deleteWork(store.Structure)},
		{"GET /v1/series/{id}/measurements", reader, s.listWorks(store.Measurement)},
		{"GET /v1/measurements/{id}", reader, s.readWork(store.Measurement)},
		{"PUT /v1/measurements/{id}", reader, s.saveMeasurement},
		{"DELETE /v1/measurements/{id}", reader, s.deleteWork(store.Measurement)},
		{"PUT /v1/series/{id}/spacing", reader, s.setSpacing},
		{"POST /v1/series/{id}/exports", reader, s.recordExport},
		{"POST /v1/series/{id}/outbox", reader, s.sendToPACS},
		{"GET /v1/outbox", reader, s.listOutbox},
		{"DELETE /v1/outbox/{id}", reader, s.withdraw},

		{"DELETE /v1/series/{id}/pin", admin, s.pin},
		{"GET /v1/series/{id}/patient", admin, s.patient},
		{"DELETE /v1/series/{id}/patient", admin, s.erase},
		{"GET /v1/audit", admin, s.audit},
		{"GET /v1/backup", admin, s.backup},
	}
}

type peerKey struct{}

// Serve answers on a listener from Listen until the context ends, and then closes it.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.viewed, s.saving = map[view]time.Time{}, semaphore.NewWeighted(2*maxStructureBytes)
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.pattern, http.MaxBytesHandler(route, cmp.Or(largeBodies[route.pattern], maxBodyBytes)))
	}
	server := &http.Server{
		Handler:        mux,
		MaxHeaderBytes: maxHeaderBytes, ReadTimeout: requestTime, IdleTimeout: idleTime,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if c, ok := conn.(*connection); ok {
				return context.WithValue(ctx, peerKey{}, c.peer)
			}
			return ctx
		},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // it only repeats the listener's error
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (route route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	who, _ := r.Context().Value(peerKey{}).(peer)
	var err error
	switch {
	case who.role >= route.needs:
		err = route.handle(w, r, who)
	case who.role == stranger:
		err = &api.Error{Status: http.StatusForbidden, Message: "you are not in the group that may read scans"}
	default:
		err = &api.Error{Status: http.StatusForbidden, Message: "only root and the admins' group may do this"}
	}
	if err == nil {
		return
	}
	refusal := &api.Error{Status: http.StatusInternalServerError, Message: err.Error()}
	switch {
	case errors.As(err, &refusal):
	case errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrNoWork):
		refusal.Status = http.StatusNotFound
	case errors.Is(err, store.ErrNoFiles) || errors.Is(err, store.ErrNoVolume) || errors.Is(err, store.ErrChanged) || errors.Is(err, store.ErrNames):
		refusal.Status = http.StatusConflict
	case errors.As(err, new(store.Unfit)):
		refusal.Status = http.StatusBadRequest
	case store.IsFull(err):
		refusal.Status, refusal.Message = http.StatusInsufficientStorage, "the store's disk is full"
	default:
		slog.Error("a request failed", "route", route.pattern, "error", err)
	}
	writeJSON(w, refusal.Status, refusal)
}

func badRequest(format string, args ...any) error {
	return &api.Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

// readJSON decodes a request's body. Its errors are refusals, so what they quote is never logged.
func readJSON(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &api.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request is larger than %d MiB", tooLarge.Limit>>20)}
	} else if err != nil {
		// Not 408: the daemon may be the one that stalled, and an edit must be sent again.
		return &api.Error{Status: http.StatusServiceUnavailable, Message: "the request did not arrive whole: " + err.Error()}
	}
	if err := json.Unmarshal(body, into); err != nil {
		return badRequest("the request is not the JSON that this call takes: %v", err)
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

// answer sends a value, unless there is an error.
func answer(w http.ResponseWriter, value any, err error) error {
	if err == nil {
		writeJSON(w, http.StatusOK, value)
	}
	return err
}

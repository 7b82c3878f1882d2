// Package server answers HTTP on the daemon's Unix socket. docs/api.md describes the calls.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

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
)

// Server holds what the handlers need.
type Server struct {
	Store  *store.Store
	Status func() api.Status
	Settle func() time.Duration

	mutex  sync.Mutex
	viewed map[view]time.Time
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
		{"GET /v1/analyses/{id}", reader, s.analysisFile(analyse.AnalysisFile)},
		{"GET /v1/analyses/{id}/codes", reader, s.analysisFile(analyse.CodesFile)},
		{"GET /v1/analyses/{id}/classes", reader, s.analysisFile(analyse.ClassesFile)},
		{"POST /v1/series/{id}/prioritise", reader, s.prioritise},
		{"POST /v1/series/{id}/retry", reader, s.retry},
		{"PUT /v1/series/{id}/pin", reader, s.pin},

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
	s.viewed = map[view]time.Time{}
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.pattern, route)
	}
	server := &http.Server{
		Handler:        http.MaxBytesHandler(mux, maxBodyBytes),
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
	case errors.Is(err, store.ErrNotFound):
		refusal.Status = http.StatusNotFound
	case errors.Is(err, store.ErrNoFiles):
		refusal.Status = http.StatusConflict
	default:
		slog.Error("a request failed", "route", route.pattern, "error", err)
	}
	writeJSON(w, refusal.Status, refusal)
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

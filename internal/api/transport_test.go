package api

import (
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

func TestCallsOutlastASlowDaemonButNotAFrozenOne(t *testing.T) {
	askAfter, answerTime = 10*time.Millisecond, 2*time.Second
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	var frozen atomic.Bool
	asked := make(chan bool, 1000)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch alive := r.URL.Path == "/v1/alive"; {
		case alive && frozen.Load():
			<-r.Context().Done()
		case alive:
			asked <- true
		case frozen.Load(): // in the middle of an answer
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			<-asked
			<-asked
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	defer server.Close()

	client := NewClient(socket)
	if err := client.Backup(t.Context(), io.Discard); err != nil {
		t.Errorf("a slow answer: %v", err)
	}
	frozen.Store(true)
	if err := client.Backup(t.Context(), io.Discard); !errors.Is(err, ErrFrozen) {
		t.Errorf("a frozen one: %v", err)
	}
}

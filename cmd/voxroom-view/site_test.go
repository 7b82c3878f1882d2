package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"voxroom/internal/api"
)

// bin holds the executables under test.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "voxroom-view-test"); err == nil {
		build := exec.Command("go", "build", "-o", bin, ".", "../voxroom")
		build.Stderr = os.Stderr
		if err = build.Run(); err == nil {
			m.Run()
		}
	}
	if err = errors.Join(err, os.RemoveAll(bin)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// site is a daemon on scratch folders.
type site struct {
	t                 *testing.T
	dir, drop, socket string
	client            *api.Client
	stop              func()
}

func newSite(t *testing.T) *site {
	dir, err := os.MkdirTemp(bin, "") // the test's own folder can be too long for a socket
	must(t, err)
	s := &site{t: t, dir: dir, drop: filepath.Join(dir, "drop"), socket: filepath.Join(dir, "socket")}
	s.client = api.NewClient(s.socket)
	must(t, errors.Join(os.Mkdir(s.drop, 0o755), os.WriteFile(filepath.Join(dir, "settings.toml"), nil, 0o644)))
	s.serve()
	return s
}

func (s *site) serve() {
	_, s.stop = launch(s.t, exec.Command(filepath.Join(bin, "voxroom"), "serve", "--config", filepath.Join(s.dir, "settings.toml"),
		"--drop", s.drop, "--state", filepath.Join(s.dir, "state"), "--socket", s.socket, "--settle", "500ms"))
	eventually(s.t, "the daemon", func() bool {
		_, err := s.client.List(s.t.Context())
		return err == nil
	})
}

// receive has write fill a folder, and then moves that into the drop folder.
func (s *site) receive(write func(dir string) error) {
	dir, err := os.MkdirTemp(s.dir, "scan")
	must(s.t, err)
	must(s.t, errors.Join(write(dir), os.Rename(dir, filepath.Join(s.drop, filepath.Base(dir)))))
}

// find waits until the worklist has a row that matches.
func (s *site) find(match func(api.Series) bool) (row api.Series) {
	eventually(s.t, "a row", func() bool {
		rows, err := s.client.List(s.t.Context())
		must(s.t, err)
		n := slices.IndexFunc(rows, match)
		if n >= 0 {
			row = rows[n]
		}
		return n >= 0
	})
	return row
}

// holdAnalyses returns a socket that is the daemon's, except that analyses wait for release. That
// lets a test see the grey-scale stage, however fast the analysis is.
func (s *site) holdAnalyses() (socket string, release func()) {
	released := make(chan struct{})
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "voxroom" },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", s.socket)
		}},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v1/analyses/") {
			<-released
		}
		proxy.ServeHTTP(w, r)
	})}
	socket, release = filepath.Join(s.dir, "held"), sync.OnceFunc(func() { close(released) })
	listener, err := net.Listen("unix", socket)
	must(s.t, err)
	go func() { _ = server.Serve(listener) }()
	s.t.Cleanup(func() {
		release()
		_ = server.Close()
	})
	return socket, release
}

// view runs the viewer with no display, and returns its exit status and messages.
func view(t *testing.T, args ...string) (status int, messages string) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "voxroom-view"), args...)
	cmd.Env = append(os.Environ(), "DISPLAY=", "WAYLAND_DISPLAY=")
	output, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(output)
}

func (s *site) screenshot(args ...string) image.Image {
	path := filepath.Join(s.dir, "screenshot.png")
	if status, messages := view(s.t, append(args, "--socket", s.socket, "--screenshot", path)...); status != 0 {
		s.t.Fatalf("exit status %d: %s", status, messages)
	}
	encoded, err := os.ReadFile(path)
	must(s.t, err)
	picture, err := png.Decode(bytes.NewReader(encoded))
	must(s.t, err)
	return picture
}

// launch starts a program that must run until it is stopped, at the latest when the test ends.
func launch(t *testing.T, cmd *exec.Cmd) (pid int, stop func()) {
	var output bytes.Buffer
	cmd.Stderr, cmd.SysProcAttr = &output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
			t.Errorf("%s: %v\n%s", filepath.Base(cmd.Path), err, &output)
		}
	})
	t.Cleanup(stop)
	return cmd.Process.Pid, stop
}

// patience only ends a test that has already failed.
const patience = 2 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

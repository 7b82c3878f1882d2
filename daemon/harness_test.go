package daemon_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/cli"
	"voxroom/internal/volume"
)

// voxroom is the executable under test.
var voxroom string

// With -short it is a copy of this test, so that -race covers the daemon too.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "voxroom" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	flag.Parse()
	dir, err := os.MkdirTemp("", "voxroom-bin")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	voxroom = filepath.Join(dir, "voxroom")
	build := exec.Command("go", "build", "-o", voxroom, "../cmd/voxroom")
	if testing.Short() {
		build = exec.Command("cp", os.Args[0], voxroom)
	}
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	// Tests run it as other users too.
	if err := os.Chmod(dir, 0o755); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// patience is how long a test waits for what should take a second.
const patience = 3 * time.Minute

// site is a daemon with its folders.
type site struct {
	t                        testing.TB
	dir, drop, state, socket string
	executable               string
	client                   *api.Client
	process                  *exec.Cmd
	exited                   chan struct{}
	log                      syncBuffer
	// prepare, if set, changes how the daemon is started.
	prepare func(*exec.Cmd)
}

type syncBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

// newSite returns a site that has not started. Its test runs beside the others.
func newSite(t testing.TB) *site {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	// Not t.TempDir, whose names are too long for a socket and closed to other users.
	dir, err := os.MkdirTemp("", "voxroom")
	must(t, err)
	s := &site{t: t, dir: dir, drop: dir + "/drop", state: dir + "/state", socket: dir + "/run/socket", executable: voxroom}
	s.client = api.NewClient(s.socket)
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Mkdir(s.drop, 0o755))
	s.configure("")
	t.Cleanup(func() {
		s.kill()
		if strings.Contains(s.log.String(), "DATA RACE") || strings.Contains(s.log.String(), "panic") {
			t.Error("the daemon raced or panicked")
		}
		if t.Failed() {
			t.Log(s.log.String())
		}
		must(t, os.RemoveAll(dir))
	})
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func long(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// configure writes the settings file. Its text may begin with keys of the top level.
func (s *site) configure(text string) {
	if !strings.Contains(text, "[[drop]]") {
		text += "\n[[drop]]\npath = 'drop'\n"
	}
	s.write("../voxroom.toml", []byte("state = 'state'\nsocket = 'run/socket'\nsettle_seconds = 0.4\nthreads = 1\n"+text))
}

func (s *site) settle(quiet string) {
	s.prepare = func(cmd *exec.Cmd) { cmd.Args = append(cmd.Args, "--settle", quiet) }
}

func (s *site) launch() {
	s.process = exec.Command(s.executable, "serve", "--config", s.dir+"/voxroom.toml")
	s.process.Stdout, s.process.Stderr = &s.log, &s.log
	s.process.SysProcAttr = &syscall.SysProcAttr{}
	s.process.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	if s.prepare != nil {
		s.prepare(s.process)
	}
	must(s.t, s.process.Start())
	process, exited := s.process, make(chan struct{})
	s.exited = exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
}

func (s *site) start() *site {
	s.t.Helper()
	s.launch()
	s.eventually("the daemon to answer", func() bool {
		_, err := s.client.Status(s.t.Context())
		return err == nil
	})
	return s
}

func (s *site) kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		<-s.exited
		s.process = nil
	}
}

func (s *site) signal(signal syscall.Signal) { must(s.t, s.process.Process.Signal(signal)) }

func (s *site) stop() {
	s.t.Helper()
	s.signal(syscall.SIGTERM)
	<-s.exited
	if state := s.process.ProcessState; !state.Success() {
		s.t.Errorf("after SIGTERM: %v", state)
	}
	s.process = nil
}

// parentOf returns the parent of a process, or 0 if the process has ended.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 && fields[0] != "Z" {
		parent, _ = strconv.Atoi(fields[1])
	}
	return parent
}

// workers returns the process IDs of the daemon's children.
func (s *site) workers() (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range processes {
		if pid, _ := strconv.Atoi(filepath.Base(path)); parentOf(pid) == s.process.Process.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (s *site) eventually(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case <-s.exited:
			s.t.Fatalf("the daemon ended while we waited for %s", what)
		case <-time.After(40 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			rows, _ := s.client.List(s.t.Context())
			status, _ := s.client.Status(s.t.Context())
			s.t.Fatalf("gave up waiting for %s\n%+v\n%+v", what, rows, status)
		}
	}
}

// await waits until the worklist reads as given, each row as "source:state:revision", in any
// order, and returns its rows by source.
func (s *site) await(want ...string) map[string]api.Series {
	s.t.Helper()
	slices.Sort(want)
	var bySource map[string]api.Series
	s.eventually(strings.Join(want, " "), func() bool {
		rows, err := s.client.List(s.t.Context())
		var got []string
		bySource = map[string]api.Series{}
		for _, row := range rows {
			got, bySource[row.Source] = append(got, fmt.Sprintf("%s:%s:%d", row.Source, row.State, row.Revision)), row
		}
		slices.Sort(got)
		return err == nil && slices.Equal(got, want)
	})
	return bySource
}

// awaitProblem waits until the status has a problem of that code, or has it no longer.
func (s *site) awaitProblem(code string, present bool) {
	s.t.Helper()
	s.eventually(fmt.Sprint("problem ", code, " to be ", present), func() bool {
		status, err := s.client.Status(s.t.Context())
		return err == nil && present == slices.ContainsFunc(status.Problems, func(p api.Problem) bool { return p.Code == code && p.Remedy != "" })
	})
}

// write puts a file in the drop folder.
func (s *site) write(name string, data []byte) {
	s.t.Helper()
	path := filepath.Join(s.drop, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, data, 0o644))
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.executable, args...)
	cmd.Env = append(os.Environ(), "VOXROOM_SOCKET="+s.socket, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// run runs a command that must succeed, and returns all that it prints.
func (s *site) run(args ...string) string {
	s.t.Helper()
	output, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("voxroom %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func (s *site) runJSON(into any, args ...string) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.run(append(args, "--json")...)), into))
}

// curl returns the body of a request, with the status code after it.
func (s *site) curl(path string, args ...string) string {
	s.t.Helper()
	cmd := exec.Command("curl", append(args, "-s", "-w", "%{http_code}", "--unix-socket", s.socket, "http://voxroom"+path)...)
	cmd.Stderr = io.Discard
	// A refusal may end in a reset connection, for which curl fails after it has printed the status.
	output, err := cmd.Output()
	if len(output) == 0 {
		must(s.t, err)
	}
	return string(output)
}

// fetch reads a row's representative volume through the socket.
func (s *site) fetch(row api.Series) (*volume.Volume, error) {
	ref := api.VolumeRef{Series: row.ID, Revision: row.Revision, Index: row.Representative}
	header, err := s.client.Header(s.t.Context(), ref)
	if err != nil {
		return nil, err
	}
	v := &volume.Volume{Header: header, Data: make([]byte, header.Bytes())}
	half := len(v.Data) / 2
	if err := s.client.ReadVoxels(s.t.Context(), ref, int64(half), v.Data[half:]); err != nil {
		return nil, err
	}
	return v, s.client.ReadVoxels(s.t.Context(), ref, 0, v.Data[:half])
}

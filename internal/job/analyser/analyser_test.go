package analyser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"voxroom/internal/job/analyse"
	"voxroom/internal/job/child"
)

// The test is also both workers, which it tells apart by the name that it was started under.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		if child.Serve(context.Background(), pretend) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// pretend takes a request's volume as what is to go wrong, and gives its process ID.
func pretend(_ context.Context, request analyse.Request, _ func(float64)) (result analyse.Result, err error) {
	result = analyse.Result{Backend: string(CPU), Seconds: map[string]float64{"pid": float64(os.Getpid())}}
	if request.Volume == "" || request.Volume == "bad job" {
		return result, errors.New("no volume")
	}
	if filepath.Base(os.Args[0]) != cudaExecutable {
		return result, nil
	}
	result.Backend = string(CUDA)
	switch request.Volume {
	case "large values":
		err = fmt.Errorf("%w for half precision", syscall.ERANGE)
	case "full disk":
		err = syscall.ENOSPC
	case "card error":
		err = errors.New("illegal address")
	case "crash":
		panic("driver gone")
	case "kill":
		err = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	return result, err
}

// install returns an analyser whose CUDA worker is a link to the given program, if any.
func install(t *testing.T, backend Backend, cuda string) *Analyser {
	t.Helper()
	dir := t.TempDir()
	err := os.Symlink(self(t), filepath.Join(dir, "voxroom"))
	if cuda != "" {
		err = errors.Join(err, os.Symlink(cuda, filepath.Join(dir, cudaExecutable)))
	}
	if err != nil {
		t.Fatal(err)
	}
	a := &Analyser{Backend: backend, Limits: child.Command{Executable: filepath.Join(dir, "voxroom")}}
	t.Cleanup(a.Close)
	return a
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, a *Analyser, trouble string) (analyse.Result, error) {
	return a.Run(t.Context(), analyse.Request{Volume: trouble}, nil)
}

func TestWhoDoesAJobAndTheNext(t *testing.T) {
	for _, c := range []struct {
		backend       Backend
		trouble       string
		did           Backend // "" if the job fails
		reason        string  // that Using then gives
		doesTheNextOn Backend
	}{
		{Auto, "none", CUDA, "", CUDA},
		{Auto, "large values", CPU, "half precision", CUDA},
		{Auto, "card error", CPU, "illegal address", CPU},
		{Auto, "crash", CPU, "driver gone", CPU},
		{Auto, "kill", CPU, "", CUDA},
		{Auto, "bad job", "", "", CUDA},
		{Auto, "full disk", "", "", CUDA},
		{CUDA, "large values", "", "", CUDA},
		{CPU, "crash", CPU, "", CPU},
	} {
		t.Run(string(c.backend)+" "+c.trouble, func(t *testing.T) {
			a := install(t, c.backend, self(t))
			if err := a.Probe(t.Context()); err != nil {
				t.Fatal(err)
			}
			if result, err := run(t, a, c.trouble); Backend(result.Backend) != c.did || (err != nil) != (c.did == "") {
				t.Errorf("the job gave %+v, %v", result, err)
			}
			if _, why := a.Using(); (why == nil) != (c.reason == "") || !strings.Contains(fmt.Sprint(why), c.reason) {
				t.Errorf("the reason is %v, want %q", why, c.reason)
			}
			result, err := run(t, a, "none")
			if using, _ := a.Using(); err != nil || Backend(result.Backend) != c.doesTheNextOn || using != c.doesTheNextOn {
				t.Errorf("the next job gave %+v, %v, and Using %s", result, err, using)
			}
		})
	}
}

func TestGPUIsTriedAgainAfterItsRest(t *testing.T) {
	a := install(t, Auto, self(t))
	if _, err := run(t, a, "crash"); err != nil {
		t.Fatal(err)
	}
	a.gpuAgain = time.Now()
	result, err := run(t, a, "none")
	if using, why := a.Using(); err != nil || Backend(result.Backend) != CUDA || using != CUDA || why != nil {
		t.Errorf("got %+v, %v, and Using %s, %v", result, err, using, why)
	}
}

func TestOneCPUWorkerDoesAllJobsWithoutAWorkingGPU(t *testing.T) {
	for cuda, want := range map[string]error{"": ErrNotInstalled, "/bin/false": child.ErrCrashed} {
		a := install(t, Auto, cuda)
		if err := a.Probe(t.Context()); !errors.Is(err, want) {
			t.Errorf("the probe gave %v, want %v", err, want)
		}
		first, firstErr := run(t, a, "none")
		second, secondErr := run(t, a, "none")
		if err := errors.Join(firstErr, secondErr); err != nil || Backend(first.Backend) != CPU || first.Seconds["pid"] != second.Seconds["pid"] {
			t.Errorf("got %+v, then %+v: %v", first, second, err)
		}
	}
}

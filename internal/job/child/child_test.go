package child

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
)

type order struct{ Verb, Path string }

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		if Serve(context.Background(), obey) != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

var hoard [][]byte

func obey(_ context.Context, o order, progress func(int)) (int, error) {
	switch o.Verb {
	case "count":
		fmt.Println("noise from a library")
		for i := range 3 {
			progress(i)
		}
	case "full":
		return 0, fmt.Errorf("writing: %w", syscall.ENOSPC)
	case "panic":
		panic("bad tag")
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "hang":
		time.Sleep(time.Hour)
	case "hoard":
		for range 100 {
			hoard = append(hoard, []byte(strings.Repeat("x", 8<<20)))
			time.Sleep(5 * time.Millisecond)
		}
		time.Sleep(time.Minute) // however late the parent looks
	case "read":
		_, err := os.ReadFile(o.Path)
		return 0, err
	case "write":
		return 0, os.WriteFile(o.Path, nil, 0o600)
	case "socket":
		_, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
		return 0, err
	}
	return os.Getpid(), nil
}

func start(t *testing.T, command Command) *Worker[order, int, int] {
	t.Helper()
	worker, err := Start[order, int, int](command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(worker.Close)
	return worker
}

func TestWorkerOutlivesAFailedJob(t *testing.T) {
	worker := start(t, Command{Background: true})
	var seen []int
	first, err := worker.Do(t.Context(), order{Verb: "count"}, func(i int) { seen = append(seen, i) })
	if err != nil || fmt.Sprint(seen) != "[0 1 2]" {
		t.Fatalf("progress %v, error %v", seen, err)
	}
	if _, err := worker.Do(t.Context(), order{Verb: "full"}, nil); !errors.Is(err, syscall.ENOSPC) || Died(err) {
		t.Errorf("got %v, want the job's own ENOSPC", err)
	}
	if second, err := worker.Do(t.Context(), order{}, nil); err != nil || second != first {
		t.Errorf("process %d, then %d: %v", first, second, err)
	}
}

func TestDeathsAreExplained(t *testing.T) {
	for _, c := range []struct {
		verb    string
		command Command
		want    error
		text    string
	}{
		{"panic", Command{}, ErrCrashed, "panic: bad tag"},
		{"kill", Command{}, ErrKilled, "killed"},
		{"hang", Command{Silence: 200 * time.Millisecond}, ErrHung, "200ms"},
		{"hoard", Command{Memory: 100 << 20}, ErrMemory, "100 MiB"},
	} {
		worker := start(t, c.command)
		_, err := worker.Do(t.Context(), order{Verb: c.verb}, nil)
		if !errors.Is(err, c.want) || !Died(err) || !strings.Contains(err.Error(), c.text) || worker.Alive() {
			t.Errorf("%s: got %v, alive %v", c.verb, err, worker.Alive())
		}
	}
	if _, err := Start[order, int, int](Command{Executable: "/no/such"}); !errors.Is(err, ErrStart) {
		t.Errorf("missing executable: got %v", err)
	}
}

func TestCancellingEndsTheWorker(t *testing.T) {
	worker := start(t, Command{})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := worker.Do(ctx, order{Verb: "hang"}, nil); !errors.Is(err, context.DeadlineExceeded) || worker.Alive() {
		t.Errorf("got %v, alive %v", err, worker.Alive())
	}
}

func TestConfinement(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	mine, other := filepath.Join(in, "mine"), filepath.Join(in, "other")
	if err := errors.Join(os.WriteFile(mine, nil, 0o600), os.WriteFile(other, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	worker := start(t, Command{Confine: &Access{Read: []string{mine}, Write: []string{out}}})
	if _, err := worker.Do(t.Context(), order{Verb: "socket"}, nil); !errors.Is(err, os.ErrPermission) {
		t.Errorf("making a socket: got %v", err)
	}
	if !CanConfine() {
		t.Skip("this kernel has no Landlock")
	}
	for o, allowed := range map[order]bool{
		{"read", mine}: true, {"write", filepath.Join(out, "new")}: true,
		{"read", other}: false, {"write", mine}: false,
	} {
		if _, err := worker.Do(t.Context(), o, nil); (err == nil) != allowed {
			t.Errorf("%v: got %v", o, err)
		}
	}
	if _, err := os.ReadFile(other); err != nil {
		t.Errorf("the parent is confined too: %v", err)
	}
}

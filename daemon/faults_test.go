package daemon_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"voxroom/internal/api"
)

// VOXROOM_KILLS=200 gives the full storm.
func TestKillsLoseNothing(t *testing.T) {
	long(t)
	kills, err := strconv.Atoi(os.Getenv("VOXROOM_KILLS"))
	if err != nil {
		kills = 30
	}
	s := newSite(t)
	random := rand.New(rand.NewPCG(7, 7))
	scans := map[string]scan{}
	var importing sync.WaitGroup
	s.launch()
	checkEdits := s.keepEditing()
	for kill := range kills {
		if sc := (scan{seed: kill, slices: 6}); kill%6 == 0 {
			scans[fmt.Sprint("ct", kill)] = sc
			s.send(fmt.Sprint("ct", kill), sc)
		} else if kill%6 == 3 {
			scans[fmt.Sprint(kill, ".nii")] = sc
			s.write(fmt.Sprint(kill, ".nii"), s.nifti(sc))
		} else if kill%12 == 1 {
			scans[fmt.Sprint("cd", kill)] = sc
			folder := s.disc(fmt.Sprint("cd", kill), sc)
			importing.Go(func() {
				for t.Context().Err() == nil {
					if _, err := s.client.Import(t.Context(), []string{folder}, nil); err == nil {
						return
					}
					time.Sleep(50 * time.Millisecond)
				}
			})
		}
		if random.IntN(2) == 0 {
			time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
			s.kill()
			s.launch()
			continue
		}
		// Readers live for milliseconds, so lie in wait for one.
		var workers []int
		for deadline := time.Now().Add(time.Second); len(workers) == 0 && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
			workers = s.workers()
		}
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		for _, pid := range s.workers() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have finished
		}
	}

	importing.Wait()
	var want []string
	for source := range scans {
		want = append(want, source+":ready:1")
	}
	for source, row := range s.await(want...) {
		s.wantScan(row, scans[source])
	}
	checkEdits()
	s.stop()
	bundles, _ := filepath.Glob(s.state + "/store/*/*")
	if len(bundles) != 2*len(scans) {
		t.Errorf("%d scans left %d folders in the store", len(scans), len(bundles))
	}
}

func TestOneDaemonAtATimeAndACleanStop(t *testing.T) {
	s := newSite(t).start()
	for want, flags := range map[string][]string{
		"another daemon is using the store": {"--state", s.state, "--socket", s.dir + "/other"},
		"another daemon is listening":       {"--state", s.dir + "/other-state"},
	} {
		second := s.command(append([]string{"serve", "--drop", s.drop}, flags...)...)
		if output, _ := second.CombinedOutput(); second.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Errorf("a second daemon: %v, %s", second.ProcessState, output)
		}
	}

	s.send("ct", scan{seed: 1, slices: 8})
	var workers []int
	s.eventually("the analysis", func() bool {
		rows, _ := s.client.List(t.Context())
		workers = s.workers()
		return len(rows) == 1 && rows[0].Viewable && len(workers) > 0
	})
	go s.client.Events(t.Context(), func(api.Event) {}) //nolint:errcheck // it ends with the daemon
	s.stop()
	if output, err := s.command("list").CombinedOutput(); err == nil || !strings.Contains(string(output), "voxroom serve") {
		t.Errorf("list with no daemon: %v, %s", err, output)
	}
	s.start().await("ct:ready:1")
	for _, pid := range workers {
		s.eventually("the first daemon's worker to end", func() bool { return parentOf(pid) == 0 })
	}
}

// useSmallDisk gives the daemon 16 MiB for its state.
func (s *site) useSmallDisk() {
	must(s.t, os.Mkdir(s.state, 0o700))
	mount := "mount -t tmpfs -o size=16m tmpfs " + s.state
	if exec.Command("unshare", "--mount", "sh", "-c", mount).Run() != nil {
		s.t.Skip("a small disk of the test's own needs the right to mount")
	}
	s.prepare = func(cmd *exec.Cmd) {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", mount + ` && exec "$@"`, "sh"}, cmd.Args...)
		cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
	}
}

func TestFullDiskDelaysButLosesNothing(t *testing.T) {
	long(t)
	for name, settings := range map[string]string{"with a reserve": "", "without": "[keep]\nreserve_gb = 0"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.useSmallDisk()
			s.configure(settings)
			early, late := scan{seed: 1, slices: 4}, scan{seed: 2, slices: 8}
			s.send("early", early)
			row := s.start().await("early:ready:1")["early"]
			checkEdits := s.keepEditing()
			kept := s.draw(row, "before the disk filled")

			filler := fmt.Sprintf("/proc/%d/root%s/filler", s.process.Process.Pid, s.state)
			if os.WriteFile(filler, make([]byte, 16<<20), 0o600) == nil {
				t.Fatal("the disk did not fill")
			}
			s.send("late", late)
			s.awaitProblem("disk-full", true)
			s.wantScan(row, early)
			s.wantStructure(kept)
			if output, err := s.command("import", s.disc("cd", scan{seed: 4, slices: 2000})).CombinedOutput(); err == nil || !strings.Contains(string(output), "disk is full") {
				t.Errorf("an import: %v, %s", err, output)
			}

			// Now the database has room, but not the arrays.
			info, err := os.Stat(filler)
			must(t, err)
			must(t, os.Truncate(filler, info.Size()-(600<<10)))
			large := scan{seed: 3, slices: 2000}
			s.write("large.nii.gz", gzipped(s.nifti(large)))
			time.Sleep(3 * time.Second)

			must(t, os.Remove(filler))
			rows := s.await("early:ready:1", "late:ready:1", "large.nii.gz:ready:1")
			s.wantScan(rows["late"], late)
			s.wantScan(rows["large.nii.gz"], large)
			s.awaitProblem("disk-full", false)
			checkEdits(kept)
		})
	}
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func TestHungWorkerIsReplaced(t *testing.T) {
	long(t)
	s := newSite(t)
	// A sound worker, which yields the CPU, can be silent for many seconds on a busy machine.
	s.configure("hung_seconds = 20")
	s.write("first.nii", s.nifti(scan{seed: 1, slices: 4}))
	s.start().await("first.nii:ready:1")
	checkEdits := s.keepEditing()
	analyst := s.workers()[0]
	must(t, syscall.Kill(analyst, syscall.SIGSTOP))

	sc := scan{seed: 2, slices: 4}
	s.write("second.nii", s.nifti(sc))
	s.wantScan(s.await("first.nii:ready:1", "second.nii:analysing:1")["second.nii"], sc)
	s.await("first.nii:ready:1", "second.nii:ready:1")
	checkEdits()
	if syscall.Kill(analyst, 0) == nil {
		t.Error("the hung worker is still there")
	}
}

func TestPoisonIsSetAsideUntilRetried(t *testing.T) {
	long(t)
	s := newSite(t)
	sc := scan{seed: 1, slices: 1000}
	s.write("large.nii", s.nifti(sc))
	// Whether a reader lives long enough to be caught past so low a limit is chance, so a GPU
	// worker that never answers holds the scan back until it has been read.
	s.executable = s.dir + "/voxroom"
	must(t, os.Link(voxroom, s.executable))
	must(t, exec.Command("sh", "-c", `printf '#!/bin/sh\nread -r probe; read -r more' >"$0" && chmod +x "$0"`, s.dir+"/voxroom-cuda").Run())
	s.start().await("large.nii:queued:1")
	s.stop()
	must(t, os.Remove(s.dir+"/voxroom-cuda"))
	s.configure("memory_gb = 0.001")
	checkEdits := s.keepEditing()
	row := s.start().await("large.nii:failed:1")["large.nii"]
	if !strings.Contains(row.Reason, "memory") {
		t.Errorf("the reason is %q", row.Reason)
	}
	s.stop()
	s.configure("")
	if row, err := s.start().client.Series(t.Context(), row.ID); err != nil || row.State != api.Failed {
		t.Errorf("after a restart: %+v, %v", row, err)
	}
	s.run("retry")
	s.wantScan(s.await("large.nii:ready:1")["large.nii"], sc)
	checkEdits()
}

func TestCPUTakesOverFromAFailingGPU(t *testing.T) {
	long(t)
	s := newSite(t)
	s.executable = s.dir + "/voxroom"
	must(t, os.Link(voxroom, s.executable))
	// It passes the probe, and dies halfway through its first job.
	must(t, exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, s.dir+"/voxroom-cuda", `#!/bin/sh
read -r probe; echo '{"error": {"text": "no volume"}}' >&3
read -r job; echo '{"progress": 0.5}' >&3
echo CUDA_ERROR_ECC_UNCORRECTABLE >&2; exit 1
`).Run())
	var status api.Status
	if s.start().runJSON(&status, "status"); status.Backend != "cuda" {
		t.Errorf("at first: %+v", status)
	}
	s.write("a.nii", s.nifti(scan{seed: 1, slices: 4}))
	checkEdits := s.keepEditing()
	analysis, err := s.client.Analysis(t.Context(), s.await("a.nii:ready:1")["a.nii"].Analysis)
	must(t, err)
	checkEdits()
	if s.runJSON(&status, "status"); analysis.Backend != "cpu" || status.Backend != "cpu" || !strings.Contains(status.BackendReason, "ECC") {
		t.Errorf("analysed on %s; then: %+v", analysis.Backend, status)
	}

	// One that cannot start is found out without a job.
	must(t, exec.Command("sh", "-c", `printf %s "$1" >"$0"`, s.dir+"/voxroom-cuda", "#!/bin/sh\necho no driver >&2; exit 1").Run())
	s.signal(syscall.SIGHUP)
	s.eventually("the new reason", func() bool { return strings.Contains(s.run("status"), "no driver") })
}

func TestDamagedArrayIsNeverServed(t *testing.T) {
	s := newSite(t)
	sc := scan{seed: 1, slices: 4}
	s.send("ct", sc)
	row := s.start().await("ct:ready:1")["ct"]
	checkEdits, kept := s.keepEditing(), s.draw(row, "before the damage")
	arrays, _ := filepath.Glob(s.state + "/store/arrays/*/volume-0.raw")
	data, err := os.ReadFile(arrays[0])
	must(t, err)
	data[100] ^= 1
	must(t, os.WriteFile(arrays[0], data, 0o600))
	if _, err := s.fetch(row); err == nil {
		t.Error("damaged voxels were served")
	}
	s.wantScan(s.await("ct:ready:2")["ct"], sc)
	checkEdits(kept)
	s.awaitProblem("damage", true)
}

func TestCommandsGiveUpOnAFrozenDaemon(t *testing.T) {
	long(t)
	s := newSite(t).start()
	s.signal(syscall.SIGSTOP)
	if output, err := s.command("list").CombinedOutput(); err == nil || !strings.Contains(string(output), api.ErrFrozen.Error()) {
		t.Errorf("%v: %s", err, output)
	}
}

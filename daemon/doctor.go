package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/internal/api"
	"voxroom/internal/job/analyser"
	"voxroom/internal/job/child"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. With a Note voxroom works, though not at its best.
const (
	OK    Verdict = "ok"
	Note  Verdict = "note"
	Fault Verdict = "fault"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
}

// checkTime is for a check that starts a program; a GPU's driver may first compile kernels.
const checkTime = time.Minute

func finding(check, fine string, err error, otherwise Verdict, remedy string) Finding {
	if err != nil {
		return Finding{check, otherwise, err.Error(), remedy}
	}
	return Finding{check, OK, fine, ""}
}

// Examine checks all that the daemon and the viewer need, as this user, and changes nothing.
func Examine(ctx context.Context, load func() (*config.Settings, error)) []Finding {
	settings, err := CheckSettings(load)
	if err != nil {
		return []Finding{{"settings", Fault, err.Error(), "mend the file"}}
	}
	findings := []Finding{{"settings", OK, cmp.Or(settings.File, "no file, so the defaults"), ""}}
	for _, drop := range settings.Drops {
		access := uint32(unix.R_OK | unix.X_OK)
		if drop.RemoveAfterHours > 0 {
			access |= unix.W_OK
		}
		findings = append(findings, checkFolder("drop folder", drop.Path, access))
	}
	var landlockErr error
	if !child.CanConfine() {
		landlockErr = errors.New("this kernel has no Landlock, so workers can reach every file that the daemon can")
	}
	findings = append(findings,
		checkFolder("store", store.Dir(settings.State), unix.R_OK|unix.W_OK|unix.X_OK),
		checkModels(ctx, settings.ModelsDir()),
		finding("confinement", "workers are kept to their own files", landlockErr, Note, "boot Linux 5.13 or later with landlock in lsm="),
		checkGPU(ctx, settings),
		checkGL(ctx),
	)
	return append(findings, checkDaemon(ctx, cmp.Or(settings.Socket, api.DefaultSocket()))...)
}

func checkFolder(check, path string, access uint32) Finding {
	const remedy = "give the daemon's user access to it, or run doctor as that user"
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		parent := filepath.Dir(path)
		for errors.Is(unix.Access(parent, unix.F_OK), fs.ErrNotExist) {
			parent = filepath.Dir(parent)
		}
		if err = unix.Access(parent, unix.W_OK|unix.X_OK); err != nil {
			err = fmt.Errorf("%s is not there, and cannot be made: %w", path, err)
		}
		return finding(check, path+" will be made", err, Fault, "make it, for the daemon's user")
	}
	if err == nil && !info.IsDir() {
		return Finding{check, Fault, path + " is not a folder", "move it away, or name another"}
	}
	if err = unix.Access(path, access); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return finding(check, path, err, Fault, remedy)
}

func checkModels(ctx context.Context, dir string) Finding {
	models, err := analyser.Check(ctx, dir)
	if err != nil {
		return Finding{"models", Fault, err.Error(), "mend or remove the file"}
	}
	return Finding{"models", OK, strings.Join(models.Names(), ", "), ""}
}

func checkGPU(ctx context.Context, settings *config.Settings) Finding {
	if settings.Backend == string(analyser.CPU) {
		return Finding{"GPU", OK, "the settings turn it off", ""}
	}
	gpu := analyser.Analyser{Backend: analyser.CUDA, Limits: child.Command{Silence: checkTime, Confine: &child.Access{}}}
	defer gpu.Close()
	return finding("GPU", "it gives the same results as the CPU", gpu.Probe(ctx), Note,
		"the CPU analyses meanwhile; a GPU needs an NVIDIA card, its driver and voxroom-cuda")
}

func checkGL(ctx context.Context) Finding {
	self, err := os.Executable()
	viewer := filepath.Join(filepath.Dir(self), "voxroom-view")
	if _, statErr := os.Stat(viewer); err != nil || statErr != nil {
		return Finding{"OpenGL", Note, "voxroom-view is not installed beside this program", "install it to view scans on this machine"}
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	renderer, err := exec.CommandContext(ctx, viewer, "--check").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(cmp.Or(strings.TrimSpace(string(exit.Stderr)), exit.Error()))
	}
	return finding("OpenGL", strings.TrimSpace(string(renderer)), err, Fault, "install the card's driver, or Mesa (libgl1-mesa-dri and libegl-mesa0)")
}

func checkDaemon(ctx context.Context, socket string) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	status, err := api.NewClient(socket).Status(ctx)
	verdict := Fault
	if errors.Is(err, api.ErrNoDaemon) {
		verdict = Note
	}
	findings := []Finding{finding("daemon", "it answers on "+socket, err, verdict, "")}
	for _, problem := range status.Problems {
		findings = append(findings, Finding{"daemon", Fault, problem.Text, problem.Remedy})
	}
	return findings
}

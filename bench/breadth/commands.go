package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"voxroom/internal/api"
)

// command times a command line, in which ID stands for the CT's. GNU time measures the memory,
// because a child of this process would start from this one's peak.
func (b *bench) command(line string) {
	b.time("voxroom "+line, func() error {
		words := strings.Fields(strings.NewReplacer("ID", b.row.ID, "STRUCTURE", b.deleted).Replace(line))
		if b.client != nil {
			words = append(words, "--socket", b.path("socket"))
		}
		command := exec.CommandContext(b.ctx, "time", append([]string{"-f", "%M", "-o", "peak", b.executable}, words...)...)
		command.Dir = b.folder
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
	b.untimed(line, func() error {
		report, err := os.ReadFile(b.path("peak"))
		if err == nil {
			var kibibytes int
			kibibytes, err = strconv.Atoi(strings.TrimSpace(string(report)))
			b.timing("voxroom " + line).peakMB = kibibytes >> 10
		}
		return err
	})
}

// commands repeats each line, which must do the same work every time.
func (b *bench) commands(lines ...string) {
	for _, line := range lines {
		b.repeat(func() { b.command(line) })
	}
}

func (b *bench) commandsAlone() {
	b.commands("--help", "config check --config voxroom.toml", "classify ct")
	b.command("convert ct --out converted")
	b.command("process ct --out processed --backend cpu")
	b.command("scribble ct --marks marks.nii --out scribbled.nii")
	b.command("train recipe.toml --out models.d")
	b.command("evaluate recipe.toml --out models.d --all")
}

func (b *bench) commandsOnTheDaemon() {
	b.commands("list", "list --json", "status", "audit", "model list", "lessons", "reanalyse", "doctor --config voxroom.toml")
	b.repeat(func() {
		b.command("pin ID")
		b.command("pin ID --undo")
	})
	b.commands("import ct")
	b.command("labels ID labels.nii")
	b.commands("structures ID", "structures ID --all")
	for _, format := range []string{"nifti", "stl", "png", "csv", "seg"} {
		b.commands("export ID --out exported --format " + format)
	}
	b.command("send ID")
	b.commands("outbox", "backup backup.tar")
	b.deliver()
	b.command("structures ID --restore STRUCTURE")
}

// deliver times the way of the waiting parcel to a PACS of the benchmark's own.
func (b *bench) deliver() {
	pacs := exec.CommandContext(b.ctx, "storescp", "--ignore", b.port)
	courier := exec.CommandContext(b.ctx, b.executable, "deliver", "--config", b.path("voxroom.toml"))
	defer stop(pacs)
	defer stop(courier)
	b.untimed("storescp", func() error {
		if err := pacs.Start(); err != nil {
			return err
		}
		return b.await(func() (bool, error) { return exec.Command("echoscu", "127.0.0.1", b.port).Run() == nil, nil })
	})
	b.time("voxroom deliver, until the PACS has the parcel", func() error {
		if err := courier.Start(); err != nil {
			return err
		}
		return b.await(func() (bool, error) {
			box, err := b.client.Outbox(b.ctx, b.row.ID)
			if err != nil || len(box.Parcels) != 1 || box.Parcels[0].Error != "" {
				return false, fmt.Errorf("the outbox has %v: %w", box.Parcels, err)
			}
			return !box.Parcels[0].Waiting(), nil
		})
	})
}

// stop ends a process, if it was started.
func stop(process *exec.Cmd) {
	if process.Process != nil && process.Process.Signal(syscall.SIGTERM) == nil {
		_ = process.Wait() // it reports the signal
	}
}

func (b *bench) modelCommands() {
	analyse := func(line string) {
		b.command(line)
		b.time("… until ready, after "+line, b.ready)
	}
	analyse("teach ID ct-limb")
	b.call("GET /lessons", func() error { return only(b.client.Lessons(b.ctx)) })
	b.command("lessons undo ID")
	analyse("model use ID recipe")
	b.readAnalysis("classes", b.client.ReadClasses)
	b.command("teach ID --auto")
	analyse("model use ID --auto")
	b.command("retry ID")
}

// dropAnew erases the CT, and has it come again as from a scanner.
func (b *bench) dropAnew() {
	b.command("erase ID --yes")
	b.time("A dropped CT, until viewable", func() error {
		if err := os.Rename(b.path("ct"), b.path("drop/ct")); err != nil {
			return err
		}
		return b.await(func() (bool, error) {
			status, err := b.client.Status(b.ctx)
			others := b.series + 1 // with the HDF5 file
			return status.Series[api.Queued]+status.Series[api.Analysing]+status.Series[api.Ready] > others, err
		})
	})
}

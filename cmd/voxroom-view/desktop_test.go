package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// desktop is the viewer's window, filling the screen of an X server.
type desktop struct {
	t       *testing.T
	env     []string
	display string
	socket  string
	frames  string // the file in which the server keeps its screen
	server  int    // process IDs
	viewer  int
	stop    func() // ends the viewer, which must succeed
}

func newDesktop(t *testing.T, socket string) *desktop {
	for _, tool := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	dir := t.TempDir()
	server := exec.Command("Xvfb", "-displayfd", "1", "-noreset", "-nocursor", "-nolisten", "tcp", "-fbdir", dir, "-screen", "0", size+"x24")
	announcement, err := server.StdoutPipe()
	must(t, err)
	pid, _ := launch(t, server)
	number, err := bufio.NewReader(announcement).ReadString('\n')
	must(t, err)
	d := &desktop{t: t, server: pid, display: ":" + strings.TrimSpace(number), socket: socket, frames: filepath.Join(dir, "Xvfb_screen0")}
	d.env = append(os.Environ(), "DISPLAY="+d.display)
	d.start()
	t.Cleanup(func() {
		if t.Failed() {
			keep(t, d.picture())
		}
	})
	return d
}

func (d *desktop) start(args ...string) {
	d.viewer, d.stop = launch(d.t, d.command(filepath.Join(bin, "voxroom-view"), append(args, "--socket", d.socket)...))
	d.await("the window", func(p image.Image) bool { return at(p, 5, 5).B > 0 })
}

// keep saves a picture where `go test -artifacts` keeps it.
func keep(t *testing.T, picture image.Image) {
	file, err := os.CreateTemp(t.ArtifactDir(), "*.png")
	must(t, err)
	defer file.Close()
	must(t, png.Encode(file, picture))
}

func (d *desktop) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = d.env
	return cmd
}

// do runs xdotool commands. At each semicolon, and at the end, the viewer gets to answer.
func (d *desktop) do(format string, args ...any) {
	d.t.Helper()
	for step := range strings.SplitSeq(fmt.Sprintf(format, args...), ";") {
		d.send(step)
		d.rest()
	}
}

// doUnseen runs xdotool commands while the viewer is stopped, as it seems to be during a slow frame.
func (d *desktop) doUnseen(format string, args ...any) {
	d.t.Helper()
	d.whileStopped(func() { d.send(fmt.Sprintf(format, args...)) })
}

func (d *desktop) whileStopped(act func()) {
	d.t.Helper()
	must(d.t, syscall.Kill(d.viewer, syscall.SIGSTOP))
	defer func() {
		must(d.t, syscall.Kill(d.viewer, syscall.SIGCONT))
		d.rest()
	}()
	act()
}

func (d *desktop) send(commands string) {
	d.t.Helper()
	if output, err := d.command("xdotool", strings.Fields(commands)...).CombinedOutput(); err != nil {
		d.t.Fatalf("xdotool %s: %v\n%s", commands, err, output)
	}
}

// picture reads the screen: an XWD header and colour map, then blue, green, red and a spare byte.
func (d *desktop) picture() image.Image {
	dump, err := os.ReadFile(d.frames)
	must(d.t, err)
	field := func(n int) int { return int(binary.BigEndian.Uint32(dump[4*n:])) }
	const headerSize, width, height, bytesPerLine, colours = 0, 4, 5, 12, 19
	pix := dump[field(headerSize)+12*field(colours):]
	for n := 0; n+3 < len(pix); n += 4 {
		pix[n], pix[n+2], pix[n+3] = pix[n+2], pix[n], 255
	}
	return &image.RGBA{Pix: pix, Stride: field(bytesPerLine), Rect: image.Rect(0, 0, field(width), field(height))}
}

// await returns the first picture of the screen that satisfies a condition.
func (d *desktop) await(what string, holds func(image.Image) bool) (picture image.Image) {
	d.t.Helper()
	eventually(d.t, what, func() bool {
		picture = d.picture()
		return holds(picture)
	})
	return picture
}

// activity returns the CPU time of each thread of the viewer and the X server, and whether any is
// running or, on a busy machine, waiting to.
func (d *desktop) activity() (times string, busy bool) {
	for _, pid := range []int{d.viewer, d.server} {
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
		must(d.t, err)
		for _, thread := range threads {
			stat, err := os.ReadFile(thread)
			if err != nil { // it has just ended
				return "", true
			}
			const state, user, system = 0, 11, 12 // counted from the end of the name
			fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			times, busy = times+fields[user]+" "+fields[system]+" ", busy || fields[state] != "S"
		}
	}
	return times, busy
}

// rest waits until the viewer has nothing left to do, and returns the screen.
func (d *desktop) rest() image.Image {
	d.t.Helper()
	last, calm := "", 0
	eventually(d.t, "the viewer to stop using the CPU", func() bool {
		times, busy := d.activity()
		if calm++; busy || times != last {
			last, calm = times, 0
		}
		return calm == 2
	})
	return d.picture()
}

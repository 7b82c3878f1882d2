package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// desktop is the viewer's window, filling the screen of an X server.
type desktop struct {
	t      *testing.T
	env    []string
	frames string // the file in which the server keeps its screen
	pid    int    // the viewer's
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
	launch(t, server)
	number, err := bufio.NewReader(announcement).ReadString('\n')
	must(t, err)
	d := &desktop{t: t, env: append(os.Environ(), "DISPLAY=:"+strings.TrimSpace(number)), frames: filepath.Join(dir, "Xvfb_screen0")}
	d.pid, _ = launch(t, d.command(filepath.Join(bin, "voxroom-view"), "--socket", socket))
	d.await("the window", func(p image.Image) bool { return at(p, 5, 5).B > 0 })
	t.Cleanup(func() {
		if t.Failed() {
			keep(t, d.picture())
		}
	})
	return d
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

// do runs an xdotool script. Pauses keep a hand's order between moving and pressing.
func (d *desktop) do(format string, args ...any) {
	d.t.Helper()
	script := strings.ReplaceAll(fmt.Sprintf(format, args...), ";", " sleep 0.15 ")
	if output, err := d.command("xdotool", strings.Fields(script)...).CombinedOutput(); err != nil {
		d.t.Fatalf("xdotool %s: %v\n%s", script, err, output)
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

// cpuTicks returns the CPU time that the viewer has used.
func (d *desktop) cpuTicks() (ticks int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", d.pid))
	must(d.t, err)
	for _, field := range strings.Fields(string(stat))[13:15] {
		n, err := strconv.Atoi(field)
		must(d.t, err)
		ticks += n
	}
	return ticks
}

// rest waits until the viewer has used no CPU for so many polls in a row, and returns the screen.
func (d *desktop) rest(polls int) image.Image {
	d.t.Helper()
	last, calm := -1, 0
	return d.await("the viewer to stop using the CPU", func(image.Image) bool {
		if calm++; d.cpuTicks() != last {
			last, calm = d.cpuTicks(), 0
		}
		return calm >= polls
	})
}

package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// progressBar draws on one line of a terminal, and nowhere else.
type progressBar struct {
	terminal io.Writer
	label    string
}

func newProgressBar(w io.Writer, label string) progressBar {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		w = io.Discard
	}
	return progressBar{w, label}
}

func (b progressBar) show(done float64) {
	const width = 30
	fmt.Fprintf(b.terminal, "\r[%-*s] %3.0f%% %.38q", width, strings.Repeat("=", int(done*width)), 100*done, b.label)
}

func (b progressBar) clear() { fmt.Fprint(b.terminal, "\r\x1b[K") }

// Command breadth times each command and each call of the socket on a small input, a clinical one,
// and one ten times larger. Run it with make bench-breadth.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"voxroom/internal/volume"
)

// load is one size of input: a CT, and a worklist of single images beside it.
type load struct {
	dims    [3]int
	spacing volume.Vec
	series  int
}

var loads = []load{
	{[3]int{64, 64, 64}, volume.Vec{5, 5, 5}, 1},
	{[3]int{512, 512, 120}, volume.Vec{0.75, 0.75, 1.25}, 200},
	{[3]int{512, 512, 1200}, volume.Vec{0.75, 0.75, 1.25}, 2000},
}

var (
	voxroom = flag.String("voxroom", "bin/voxroom", "the executable to time")
	count   = flag.Int("loads", len(loads), "how many of the sizes to run; the last takes 8 GB of disk")
)

// timing is the time of a step's runs and, for a command, the most memory that one of its processes held.
type timing struct {
	step         string
	total        time.Duration
	runs, peakMB int
}

func (t timing) milliseconds() float64 { return 1000 * t.total.Seconds() / float64(t.runs) }

func main() {
	log.SetFlags(0)
	flag.Parse()
	var columns [][]timing
	head := "| Milliseconds (peak MB) |"
	for _, l := range loads[:min(max(*count, 1), len(loads))] {
		timings, err := measure(l)
		if err != nil {
			log.Fatal(err)
		}
		columns = append(columns, timings)
		head += fmt.Sprintf(" %d×%d×%d, %d series |", l.dims[0], l.dims[1], l.dims[2], l.series+1)
	}
	fmt.Printf("%s Growth |\n%s|\n", head, strings.Repeat("|---", len(columns)+2))
	for i, first := range columns[0] {
		fmt.Printf("| `%s` |", first.step)
		for _, column := range columns {
			if fmt.Printf(" %.1f", column[i].milliseconds()); column[i].peakMB > 0 {
				fmt.Printf(" (%d)", column[i].peakMB)
			}
			fmt.Print(" |")
		}
		last, before := columns[len(columns)-1][i], columns[max(len(columns)-2, 0)][i]
		if fmt.Printf(" %.1f", last.milliseconds()/before.milliseconds()); before.peakMB > 0 {
			fmt.Printf(" (%.1f)", float64(last.peakMB)/float64(before.peakMB))
		}
		fmt.Println(" |")
	}
}

func measure(l load) (_ []timing, err error) {
	folder, err := os.MkdirTemp("", "voxroom-breadth-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	b := &bench{ctx: ctx, load: l, folder: folder}
	if b.executable, err = filepath.Abs(*voxroom); err != nil {
		return nil, err
	}
	b.writeInputs()
	b.machineAlone()
	b.commandsAlone()
	stopDaemon := b.serve("voxroom serve, until it has listed the dropped images", b.series)
	b.callsOnTwoVolumes()
	b.importScan("POST /imports", "ct")
	b.readingCalls()
	b.editingCalls()
	b.commandsOnTheDaemon()
	b.modelCommands()
	stopDaemon()
	stopDaemon = b.serve("voxroom serve, again on that store", b.series)
	b.dropAnew()
	stopDaemon()
	return b.timings, b.err
}

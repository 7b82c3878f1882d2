// Command ingest times voxroom convert beside dcm2niix and SimpleITK, on generated CTs.
// Run it with make bench-ingest; docs/formats.md has the method.
package main

import (
	"bytes"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"voxroom/ingest/nifti"
	"voxroom/internal/volume"
)

//go:embed simpleitk_peer.py
var simpleITKPeer string

type bench struct {
	voxroom, python, dcm2niix, work string
	runs                            int
}

type job struct {
	dims [3]int
	form string
}

func (j job) String() string {
	return fmt.Sprintf("%s %d×%d×%d", j.form, j.dims[0], j.dims[1], j.dims[2])
}

func main() {
	var b bench
	flag.StringVar(&b.voxroom, "voxroom", "bin/voxroom", "the executable to time")
	flag.StringVar(&b.python, "python", "python3", "a Python with the packages of requirements.txt")
	flag.StringVar(&b.work, "work", "build/bench-ingest", "folder for the inputs (1.5 GB), which later runs reuse")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each program, after one that is checked")
	only := flag.String("only", "", "regular expression for the rows to run")
	flag.Parse()
	if err := b.table(*only); err != nil {
		fmt.Fprintln(os.Stderr, "ingest:", err)
		os.Exit(1)
	}
}

func (b *bench) table(only string) error {
	filter, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	// The package's own command is a Python wrapper, whose start would count against dcm2niix.
	path, err := run(exec.Command(b.python, "-c", "import dcm2niix; print(dcm2niix.bin, end='')"))
	if err != nil {
		return err
	}
	b.dcm2niix = path
	var jobs []job
	for _, dims := range [][3]int{{512, 512, 600}, {512, 512, 40}} {
		for _, form := range []string{plain, lossless, jpeg2000, niftiGz, hdf5Gz} {
			jobs = append(jobs, job{dims, form})
		}
	}
	for _, files := range []int{625, 1250, 2500, 5000} {
		jobs = append(jobs, job{[3]int{128, 128, files}, plain})
	}
	fmt.Println("| Input | voxroom, s | dcm2niix, s | SimpleITK, s | of that, after import | Best peer ÷ voxroom | Peak MB | Allowed MB |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
	for _, j := range jobs {
		if filter.MatchString(j.String()) {
			if err := b.row(j); err != nil {
				return fmt.Errorf("%v: %w", j, err)
			}
		}
	}
	return nil
}

func (b *bench) simpleITK(source, target string) *exec.Cmd {
	return exec.Command(b.python, "-c", simpleITKPeer, source, target)
}

// row runs the programs in turn, so that a change in the machine's load falls on all alike.
func (b *bench) row(j job) error {
	source, err := b.prepare(j.dims, j.form)
	if err != nil {
		return err
	}
	out := filepath.Join(b.work, "out")
	defer os.RemoveAll(out)
	const ours, dcm2niix, simpleITK, imported = 0, 1, 2, 3
	var seconds [4][]float64
	var sum float64
	unable := [3]bool{dcm2niix: j.form == niftiGz || j.form == hdf5Gz}
	for round := range b.runs + 1 {
		for i, cmd := range []*exec.Cmd{
			exec.Command(b.voxroom, "convert", source, "--out", out),
			exec.Command(b.dcm2niix, "-z", "n", "-b", "n", "-o", out, source),
			b.simpleITK(source, filepath.Join(out, "ct.nii")),
		} {
			if unable[i] {
				continue
			}
			if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o750)); err != nil {
				return err
			}
			start := time.Now()
			output, err := run(cmd)
			took := time.Since(start).Seconds()
			switch {
			case err != nil:
				return err
			case round == 0:
				got, err := sumOfValues(out)
				if i == ours {
					sum = got
				}
				if err != nil || got != sum {
					return errors.Join(err, fmt.Errorf("the values from %s add up to %g, voxroom's to %g", cmd.Path, got, sum))
				}
			default:
				seconds[i] = append(seconds[i], took)
				if inner, err := strconv.ParseFloat(strings.TrimSpace(output), 64); i == simpleITK && err == nil {
					seconds[imported] = append(seconds[imported], inner)
				}
			}
		}
	}
	peak, err := b.peakMB(source, out)
	if err != nil {
		return err
	}
	var medians [4]float64
	fmt.Printf("| %v ", j)
	for i, runs := range seconds {
		if runs == nil {
			medians[i] = medians[ours] * 1e9
			fmt.Print("| – ")
			continue
		}
		medians[i] = slices.Sorted(slices.Values(runs))[len(runs)/2]
		fmt.Printf("| %.3f ", medians[i])
	}
	volumeMB := 2e-6 * float64(j.dims[0]*j.dims[1]*j.dims[2])
	fmt.Printf("| %.2f | %.0f | %.0f |\n", min(medians[dcm2niix], medians[simpleITK])/medians[ours], peak, 1.5*volumeMB+100)
	return nil
}

// peakMB returns the most memory that voxroom or its worker had resident, mapped files included.
// GNU time measures it, because a child of this process would start from this one's peak.
func (b *bench) peakMB(source, out string) (float64, error) {
	report := filepath.Join(out, "peak")
	_, runErr := run(exec.Command("time", "-f", "%M", "-o", report, b.voxroom, "convert", source, "--out", out))
	text, readErr := os.ReadFile(report)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	return kibibytes * 1024 / 1e6, errors.Join(runErr, readErr, err)
}

func run(cmd *exec.Cmd) (stdout string, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd.Path, err, &stderr)
	}
	return string(output), nil
}

// sumOfValues shows that the programs did the same work, whichever way they order the voxels.
func sumOfValues(dir string) (sum float64, err error) {
	files, _ := filepath.Glob(filepath.Join(dir, "*.nii")) // the pattern is sound
	if len(files) != 1 {
		return 0, fmt.Errorf("%d files were written", len(files))
	}
	v, err := nifti.ReadFile(files[0])
	if err != nil {
		return 0, err
	}
	values := make([]float64, v.Dims[0]*v.Dims[1])
	for k := range v.Dims[2] {
		volume.Decode(values, v.Slice(k), v.Type, v.SliceRescale(k))
		for _, value := range values {
			sum += value
		}
	}
	return sum, nil
}

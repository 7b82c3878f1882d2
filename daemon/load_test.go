package daemon_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"voxroom/ingest/synth"
	"voxroom/internal/api"
	"voxroom/internal/volume"
)

func TestInterleavedSeriesWithViewersReading(t *testing.T) {
	newSite(t).underLoad(5, 12)
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		for unit, value := range newSite(b).underLoad(200, 250) {
			b.ReportMetric(value, unit)
		}
	}
}

// underLoad drops series slice by slice in turn, while nine viewers read and a tenth has stalled.
// It checks that nothing is lost, and returns measurements by unit.
func (s *site) underLoad(series, slicesEach int) map[string]float64 {
	s.settle("2s")
	s.start()
	stalled, err := net.Dial("unix", s.socket)
	must(s.t, err)
	defer stalled.Close()
	fmt.Fprint(stalled, "GET /v1/events HTTP/1.1\r\nHost: voxroom\r\n\r\n")
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	var viewers sync.WaitGroup
	for range 9 {
		viewers.Go(func() {
			_ = api.NewClient(s.socket).Events(ctx, func(e api.Event) {
				for _, row := range e.Series {
					if row.State == api.Ready {
						if _, err := s.fetch(row); err != nil {
							s.t.Errorf("reading %s: %v", row.Source, err)
						}
					}
				}
			})
		})
	}
	var waits, memory, descriptors []float64
	viewers.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			start := time.Now()
			if _, err := s.client.List(ctx); err == nil {
				waits = append(waits, time.Since(start).Seconds()*1e3)
			}
			open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.process.Process.Pid))
			memory, descriptors = append(memory, s.megabytes()), append(descriptors, float64(len(open)))
		}
	})

	files := make([][][]byte, series)
	for i := range files {
		files[i] = scan{seed: i, slices: slicesEach}.dicom()
	}
	start := time.Now()
	for k := range slicesEach {
		for i := range files {
			s.write(fmt.Sprintf("%d/%d.dcm", i, k), files[i][k])
		}
	}
	var rows []api.Series
	var viewable time.Duration
	for done := range series {
		s.eventually("another series", func() bool {
			rows, _ = s.client.List(ctx)
			whole := slices.DeleteFunc(slices.Clone(rows), func(r api.Series) bool { return !r.Viewable || r.Dims[2] != slicesEach })
			if len(whole) == series && viewable == 0 {
				viewable = time.Since(start)
			}
			return len(slices.DeleteFunc(whole, func(r api.Series) bool { return r.State != api.Ready })) > done
		})
	}
	ready := time.Since(start)
	stop()
	viewers.Wait()
	if len(rows) != series {
		s.t.Errorf("%d series gave %d rows", series, len(rows))
	}
	for _, row := range rows {
		seed, _ := strconv.Atoi(row.Source)
		s.wantScan(row, scan{seed: seed, slices: slicesEach})
	}
	slices.Sort(waits)
	return map[string]float64{
		"s-to-viewable": viewable.Seconds(), "s-to-ready": ready.Seconds(),
		"list-ms-p99": waits[len(waits)*99/100], "list-ms-max": waits[len(waits)-1],
		"MB-peak": slices.Max(memory), "MB-end": memory[len(memory)-1],
		"descriptors-peak": slices.Max(descriptors), "descriptors-end": descriptors[len(descriptors)-1],
	}
}

// procField returns a number from one of the daemon's files under /proc.
func (s *site) procField(file string, index int) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Process.Pid, file))
	value, _ := strconv.ParseFloat(strings.Fields(string(text))[index], 64)
	return value
}

func (s *site) megabytes() float64 { return s.procField("statm", 1) * float64(os.Getpagesize()) / 1e6 }

func (s *site) cpuSeconds() float64 {
	const user, system, ticksPerSecond = 13, 14, 100
	return (s.procField("stat", user) + s.procField("stat", system)) / ticksPerSecond
}

// BenchmarkIdle watches 500,000 old, empty files in 2,000 folders, for long enough to take in a survey.
func BenchmarkIdle(b *testing.B) {
	for b.Loop() {
		s := newSite(b)
		const folders = 2000
		for n := range 250 * folders {
			s.write(fmt.Sprintf("%d/%d", n/250, n), nil)
		}
		s.start()
		start := time.Now()
		for busy := true; busy; {
			time.Sleep(10 * time.Second)
			status, err := s.client.Status(b.Context())
			must(b, err)
			busy = status.Unread > 0 || status.Series[api.Receiving] > 0 || status.Series[api.Failed] < folders
		}
		b.ReportMetric(time.Since(start).Seconds(), "s-to-read")
		s.stop()
		s.start()
		time.Sleep(time.Minute)
		const span = 15 * time.Minute
		before := s.cpuSeconds()
		time.Sleep(span)
		b.ReportMetric(100*(s.cpuSeconds()-before)/span.Seconds(), "%-of-a-core")
		b.ReportMetric(s.megabytes(), "MB")
	}
}

// BenchmarkLargeCT times a 512×512×600 CT from the end of its copy, with no quiet period to speak
// of, until it is viewable; and then the reading of one slice and of all through the socket.
func BenchmarkLargeCT(b *testing.B) {
	ct := synth.Phantom(synth.AxialGrid([3]int{512, 512, 600}, volume.Vec{0.7, 0.7, 1}))
	for b.Loop() {
		s := newSite(b).start()
		_, err := synth.WriteDICOM(s.dir+"/ct", ct, volume.Identity{})
		must(b, err)
		must(b, os.Rename(s.dir+"/ct", s.drop+"/ct"))
		start := time.Now()
		var rows []api.Series
		s.eventually("it to be viewable", func() bool {
			rows, _ = s.client.List(b.Context())
			return len(rows) == 1 && rows[0].Viewable
		})
		b.ReportMetric(time.Since(start).Seconds(), "s-to-viewable")
		ref := api.VolumeRef{Series: rows[0].ID, Revision: rows[0].Revision}
		for _, part := range []struct {
			unit string
			data []byte
		}{{"ms-first-slice", ct.Slice(0)}, {"ms-all-slices", ct.Data}} {
			start = time.Now()
			must(b, s.client.ReadVoxels(b.Context(), ref, 0, part.data))
			b.ReportMetric(time.Since(start).Seconds()*1e3, part.unit)
		}
		s.kill()
	}
}

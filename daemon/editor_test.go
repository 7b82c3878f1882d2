package daemon_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/structure"
	"voxroom/internal/volume"
)

// speckles returns a seeded mask of a volume's size, in its binary form.
func speckles(dims []int, seed int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	labels := make([]uint8, dims[0]*dims[1]*dims[2])
	for range 200 {
		labels[random.IntN(len(labels))] = 1
	}
	data, _ := structure.FromLabels([3]int(dims), labels)[1].MarshalBinary()
	return data
}

func newWork(row api.Series) api.Work {
	return api.Work{ID: api.NewID(), Series: row.ID, Revision: row.Revision, Volume: row.Representative}
}

// draw saves a new structure, and returns it with its mask.
func (s *site) draw(row api.Series, name string) api.Structure {
	s.t.Helper()
	drawn := api.Structure{Work: newWork(row), Name: name, Method: "brush", Mask: speckles(row.Dims, len(name)), State: []byte(name)}
	saved, err := s.client.SaveStructure(s.t.Context(), drawn)
	must(s.t, err)
	drawn.Work = saved.Work
	return drawn
}

func (s *site) wantStructure(want api.Structure) {
	s.t.Helper()
	got, err := s.client.Structure(s.t.Context(), want.ID)
	must(s.t, err)
	if got.Version != want.Version || got.Deleted != want.Deleted || got.Name != want.Name || !bytes.Equal(got.Mask, want.Mask) || !bytes.Equal(got.State, want.State) {
		s.t.Errorf("version %d of %q came back as version %d of %q, or with other voxels", want.Version, want.Name, got.Version, got.Name)
	}
}

// editor is a radiologist who works on the first viewable series through whatever befalls the daemon.
// Like the viewer, it repeats a request until it is answered.
type editor struct {
	*site
	ctx          context.Context
	series       string
	structures   []api.Structure // as last acknowledged
	measurements []api.Measurement
}

// keepEditing starts an editor. The function that it returns stops it, and checks that the daemon
// has all that it acknowledged, and any others given, and nothing more.
func (s *site) keepEditing() (check func(others ...api.Structure)) {
	ctx, abort := context.WithCancel(s.t.Context())
	e, stop := &editor{site: s, ctx: ctx}, make(chan struct{})
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		var row api.Series
		e.insist(func() error {
			rows, _ := s.client.List(ctx)
			if n := slices.IndexFunc(rows, func(row api.Series) bool { return row.Viewable }); n >= 0 {
				row, e.series = rows[n], rows[n].ID
				return nil
			}
			return errors.New("nothing to work on")
		})
		for n, stopped := 0, false; ctx.Err() == nil && (!stopped || n < 20); n++ {
			e.edit(row, n)
			select {
			case <-stop:
				stopped = true
			case <-time.After(30 * time.Millisecond):
			}
		}
	})
	return func(others ...api.Structure) {
		s.t.Helper()
		close(stop)
		defer time.AfterFunc(patience, abort).Stop()
		running.Wait()
		e.structures = append(e.structures, others...)
		e.check()
	}
}

func (e *editor) insist(request func() error) {
	for err := request(); err != nil && e.ctx.Err() == nil; err = request() {
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status != http.StatusInsufficientStorage {
			e.t.Errorf("an edit was refused: %v", err)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// edit makes the nth edit. Each builds on the last, so one that was lost shows in the next answer.
func (e *editor) edit(row api.Series, n int) {
	if n%10 == 0 {
		e.structures = append(e.structures, api.Structure{Work: newWork(row)})
		e.measurements = append(e.measurements, api.Measurement{Work: newWork(row), Shape: api.Length})
	}
	s, m := &e.structures[len(e.structures)-1], &e.measurements[len(e.measurements)-1]
	var answer api.Work
	work := &s.Work
	switch {
	case n%20 == 9 || n%10 == 5:
		e.insist(func() (err error) {
			answer, err = e.client.DeleteStructure(e.ctx, s.ID, s.Version)
			return err
		})
	case n%10 == 2 || n%10 == 7:
		work, m.Points = &m.Work, []volume.Vec{{1, 2, 3}, {float64(n) / 7, 0, 0}}
		e.insist(func() error {
			saved, err := e.client.SaveMeasurement(e.ctx, *m)
			answer = saved.Work
			return err
		})
	default:
		s.Name, s.Mask, s.State = fmt.Sprint("edit ", n), speckles(row.Dims, n), fmt.Append(nil, n)
		e.insist(func() error {
			saved, err := e.client.SaveStructure(e.ctx, *s)
			answer = saved.Work
			return err
		})
	}
	if e.ctx.Err() == nil && (answer.ID != work.ID || answer.Version != work.Version+1) {
		e.t.Errorf("edit %d, of %+v, was answered with %+v", n, *work, answer)
	}
	*work = answer
}

func (e *editor) check() {
	e.t.Helper()
	must(e.t, e.ctx.Err())
	for _, s := range e.structures {
		e.wantStructure(s)
	}
	live := slices.DeleteFunc(e.structures, func(s api.Structure) bool { return s.Deleted })
	if listed, err := e.client.Structures(e.ctx, e.series); err != nil || len(listed) != len(live) {
		e.t.Errorf("%d structures are listed, want %d; %v", len(listed), len(live), err)
	}
	want := slices.DeleteFunc(e.measurements, func(m api.Measurement) bool { return m.Version == 0 })
	got, err := e.client.Measurements(e.ctx, e.series)
	if err != nil || !slices.EqualFunc(got, want, func(a, b api.Measurement) bool { return a.Version == b.Version && slices.Equal(a.Points, b.Points) }) {
		e.t.Errorf("the measurements are %+v, want %+v; %v", got, want, err)
	}
}

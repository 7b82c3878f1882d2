package viewer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"voxroom/internal/api"
)

// request is one edit on its way to the daemon.
type request struct {
	// send runs on another goroutine, as often as it takes. If nil, there is nothing to send.
	send func(context.Context) error
	// done, if set, runs in [Session.Update] once the daemon has taken the edit.
	done func()
}

// saves is the queue of edits. It outlives the series that they were made in.
type saves struct {
	waiting []waitingSave
	sending *waitingSave
	working []string // the series of each edit that is still being computed
	delay   error    // why the edit being sent has not arrived
	// refused holds, by key, the edits that the daemon turned down. Each stays unsaved until a later
	// edit of the same thing gets through.
	refused map[string]refusedSave
}

type refusedSave struct {
	series string
	cause  error
}

type waitingSave struct {
	series, key string
	prepare     func() request
}

// save queues an edit of the thing that key names, in place of one of it that still waits. Edits go
// one at a time, and prepare is called when its turn comes, so it sees what the last one's done did.
func (s *Session) save(series, key string, prepare func() request) {
	q := &s.saves
	delete(q.refused, key)
	if n := q.find(key); n >= 0 {
		q.waiting[n].prepare = prepare
	} else {
		q.waiting = append(q.waiting, waitingSave{series, key, prepare})
	}
	s.sendNext()
}

func (q *saves) find(key string) int {
	return slices.IndexFunc(q.waiting, func(w waitingSave) bool { return w.key == key })
}

// work computes an edit of a series on another goroutine, and applies it in [Session.Update]. It is unsaved until then.
// Work that changes no series, such as an export, names none.
func (s *Session) work(series string, compute func() (apply func())) {
	q := &s.saves
	q.working = append(q.working, series)
	s.active.Go(func() {
		apply := compute()
		s.post(s.ctx, func() {
			n := slices.Index(q.working, series)
			q.working = slices.Delete(q.working, n, n+1)
			apply()
		})
	})
}

func (s *Session) sendNext() {
	q := &s.saves
	for q.sending == nil && len(q.waiting) > 0 {
		edit := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1) // which clears its place, so that its series can be freed
		if next := edit.prepare(); next.send != nil {
			q.sending = &edit
			s.active.Go(func() { s.deliver(edit, next) })
		}
	}
}

// deliver sends until the daemon answers.
func (s *Session) deliver(edit waitingSave, r request) {
	for reported := ""; ; {
		err := r.send(s.ctx)
		refusal, answered := errors.AsType[*api.Error](err)
		if err == nil || answered && refusal.Status < http.StatusInternalServerError {
			s.post(s.ctx, func() { s.conclude(edit, r, refusal) })
			return
		}
		if err.Error() != reported {
			reported = err.Error()
			s.post(s.ctx, func() { s.saves.delay = err })
		}
		if !pause(s.ctx, retryPause) {
			return
		}
		if answered {
			s.post(s.ctx, func() { s.postpone(edit) })
			return
		}
	}
}

// conclude takes in that the daemon has an edit or, with a refusal, that it never will.
func (s *Session) conclude(edit waitingSave, r request, refusal *api.Error) {
	q := &s.saves
	if refusal != nil {
		s.notify("An edit could not be saved", refusal)
		// What is gone, or has been changed by another, leaves nothing to save.
		if q.find(edit.key) < 0 && refusal.Status != http.StatusNotFound && refusal.Status != http.StatusConflict {
			q.refused[edit.key] = refusedSave{edit.series, refusal}
		}
	} else if r.done != nil {
		r.done()
	}
	q.sending, q.delay = nil, nil
	s.sendNext()
}

// postpone puts an edit that the daemon could not store, as on a full disk, at the back of the
// queue, so that one which always fails holds up no other.
func (s *Session) postpone(edit waitingSave) {
	q := &s.saves
	if q.find(edit.key) < 0 {
		q.waiting = append(q.waiting, edit)
	}
	q.sending = nil
	s.sendNext()
}

// underWay counts the edits that are being computed, wait or are being sent.
func (q *saves) underWay() int {
	if q.sending != nil {
		return len(q.waiting) + len(q.working) + 1
	}
	return len(q.waiting) + len(q.working)
}

// underWayIn reports whether any of those belongs to a series.
func (q *saves) underWayIn(series string) bool {
	return q.sending != nil && q.sending.series == series || slices.Contains(q.working, series) ||
		slices.ContainsFunc(q.waiting, func(w waitingSave) bool { return w.series == series })
}

// stalled reports whether the daemon is there but cannot store an edit, which may last.
func (q *saves) stalled() bool {
	_, answered := errors.AsType[*api.Error](q.delay)
	return answered
}

// refusalIn returns why an edit in a series was turned down, or nil.
func (q *saves) refusalIn(series string) error {
	for _, edit := range q.refused {
		if edit.series == series {
			return edit.cause
		}
	}
	return nil
}

// Unsaved counts the edits that the daemon does not have, and says what holds them up, if anything.
func (s *Session) Unsaved() (edits int, delay error) {
	q := &s.saves
	if delay = q.delay; delay == nil && len(q.refused) > 0 {
		delay = q.refused[slices.Min(slices.Collect(maps.Keys(q.refused)))].cause
	}
	return q.underWay() + len(q.refused), delay
}

// Flush waits for the daemon to take every edit, and fails if some are left after a time.
func (s *Session) Flush(patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		s.Update()
		if edits, delay := s.Unsaved(); edits == 0 {
			return nil
		} else if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("%s could not be saved", Plural(edits, "edit")), delay)
		}
	}
}

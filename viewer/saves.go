package viewer

import (
	"context"
	"errors"
	"fmt"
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
	sending bool
	working int   // edits that are still being computed
	delay   error // why the edit being sent has not arrived
}

type waitingSave struct {
	key     string
	prepare func() request
}

// save queues an edit of the thing that key names, in place of one of it that still waits. Edits go
// one at a time, and prepare is called when its turn comes, so it sees what the last one's done did.
func (s *Session) save(key string, prepare func() request) {
	q := &s.saves
	if n := slices.IndexFunc(q.waiting, func(w waitingSave) bool { return w.key == key }); n >= 0 {
		q.waiting[n].prepare = prepare
	} else {
		q.waiting = append(q.waiting, waitingSave{key, prepare})
	}
	s.sendNext()
}

// work computes an edit on another goroutine, and applies it in [Session.Update]. It is unsaved until then.
func (s *Session) work(compute func() (apply func())) {
	s.saves.working++
	s.active.Go(func() {
		apply := compute()
		s.post(s.ctx, func() {
			s.saves.working--
			apply()
		})
	})
}

func (s *Session) sendNext() {
	q := &s.saves
	for !q.sending && len(q.waiting) > 0 {
		prepare := q.waiting[0].prepare
		q.waiting, q.sending = q.waiting[1:], true
		next := prepare()
		if q.sending = next.send != nil; q.sending {
			s.active.Go(func() { s.deliver(next) })
		}
	}
}

// deliver sends until the daemon takes the edit or refuses it for good. A full disk is no such refusal.
func (s *Session) deliver(r request) {
	q := &s.saves
	for reported := ""; ; {
		err := r.send(s.ctx)
		if refusal, refused := errors.AsType[*api.Error](err); err == nil || refused && refusal.Status < http.StatusInternalServerError {
			s.post(s.ctx, func() {
				if err != nil {
					s.notify("An edit could not be saved", err)
				} else if r.done != nil {
					r.done()
				}
				q.sending, q.delay = false, nil
				s.sendNext()
			})
			return
		}
		if err.Error() != reported {
			reported = err.Error()
			s.post(s.ctx, func() { q.delay = err })
		}
		if !pause(s.ctx, retryPause) {
			return
		}
	}
}

// Unsaved counts the edits that the daemon does not have yet, and says what holds them up, if anything.
func (s *Session) Unsaved() (edits int, delay error) {
	edits = len(s.saves.waiting) + s.saves.working
	if s.saves.sending {
		edits++
	}
	return edits, s.saves.delay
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

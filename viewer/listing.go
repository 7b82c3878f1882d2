package viewer

import "context"

// listing keeps a series' structures or measurements up with the daemon's.
type listing struct {
	changes int  // made here, or acknowledged by the daemon
	asking  bool // a list is on its way
	edits   int  // the row's count of them when the last list was asked for
}

// follow asks for a list if anyone has changed the series' work, once the daemon has all that was done
// here. prepare runs at once; its result runs on another goroutine, and that one's in [Session.Update].
func (l *listing) follow(r *Reading, trouble *error, prepare func() func(context.Context) (adopt func(), err error)) {
	s := r.session
	if l.asking || l.edits == r.Series.Edits || r.Scan == nil || r.Withdrawn {
		return
	}
	// Edits from an earlier visit count too: a change to a list from before them would conflict with them.
	if s.saves.underWayIn(r.Series.ID) && (l.changes > 0 || !s.saves.stalled()) {
		return
	}
	l.asking, l.edits = true, r.Series.Edits
	changes, fetch := l.changes, prepare()
	s.active.Go(func() {
		var adopt func()
		ok := s.persist(s.ctx, trouble, func() (err error) {
			adopt, err = fetch(s.ctx)
			return err
		})
		s.post(s.ctx, func() {
			if l.asking = false; l.changes != changes { // the list may be older than what the user has done since
				l.edits = -1
			} else if ok {
				*trouble = nil
				adopt()
			}
		})
	})
}

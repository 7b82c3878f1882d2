package viewer

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"voxroom/internal/api"
)

// outboxPause is the time between looks at the outbox, while a parcel of the series waits in it.
const outboxPause = time.Second

const stuckNotice = "The PACS does not have the structures yet; they wait in the outbox"

// sending is what is known of a series' way to the PACS.
type sending struct {
	outbox api.Outbox
	stop   context.CancelFunc // of the watcher; nil before the first
	own    string             // the parcel last sent from here, until the user has been told that it is stuck
	told   bool
}

// Outbox returns the destination, and the series' parcels. It is zero until the daemon has answered.
func (l *KeptList) Outbox() api.Outbox {
	if l.sending.stop == nil {
		l.RefreshOutbox()
	}
	return l.sending.outbox
}

// RefreshOutbox asks again, and goes on until no parcel waits, even if another series is opened.
func (l *KeptList) RefreshOutbox() {
	if l.sending.stop != nil {
		l.sending.stop()
	}
	s := l.r.session
	ctx, stop := context.WithCancel(s.ctx)
	l.sending.stop = stop
	s.active.Go(func() {
		var last api.Outbox
		for stuck := false; ; {
			box, err := s.daemon.Outbox(ctx, l.series)
			if now := slices.ContainsFunc(box.Parcels, isStuck); err == nil && (now != stuck || !reflect.DeepEqual(box, last)) {
				last, stuck = box, now
				s.post(ctx, func() { l.hear(box) })
			}
			_, refused := errors.AsType[*api.Error](err)
			if refused || err == nil && !slices.ContainsFunc(box.Parcels, api.Parcel.Waiting) || !pause(ctx, outboxPause) {
				return
			}
		}
	})
}

func isStuck(p api.Parcel) bool { return p.Stuck() != "" }

func (l *KeptList) hear(box api.Outbox) {
	s := l.r.session
	l.sending.outbox = box
	if n := slices.IndexFunc(box.Parcels, func(p api.Parcel) bool { return p.ID == l.sending.own && isStuck(p) }); n >= 0 {
		l.sending.own, l.sending.told = "", true
		s.notify(stuckNotice, errors.New(box.Parcels[n].Stuck()))
	} else if l.sending.told && !slices.ContainsFunc(box.Parcels, api.Parcel.Waiting) {
		l.sending.told, s.notices = false, slices.DeleteFunc(s.notices, func(n Notice) bool { return n.Title == stuckNotice })
	}
}

// ChangedSince reports whether any of a parcel's structures has been edited or deleted since.
func (l *KeptList) ChangedSince(p api.Parcel) bool {
	return slices.ContainsFunc(l.all, func(k *Kept) bool {
		version, sent := p.Structures[k.Stored.ID]
		return sent && (k.removed || version != k.Stored.Version)
	})
}

// SendToPACS has the daemon send the structures that are shown. They must have been saved.
func (l *KeptList) SendToPACS() {
	var ids []string
	for _, k := range l.Exportable() {
		ids = append(ids, k.Stored.ID)
	}
	l.changeOutbox("Nothing was sent to the PACS", func(s *Session) (api.Parcel, error) { return s.daemon.SendToPACS(s.ctx, l.series, ids) })
}

// Withdraw takes a waiting parcel out of the outbox.
func (l *KeptList) Withdraw(p api.Parcel) {
	l.changeOutbox("The parcel was not withdrawn", func(s *Session) (api.Parcel, error) { return p, s.daemon.Withdraw(s.ctx, p.ID) })
}

func (l *KeptList) changeOutbox(failure string, change func(*Session) (api.Parcel, error)) {
	s := l.r.session
	s.work("", func() func() {
		parcel, err := change(s)
		return func() {
			if l.sending.own = parcel.ID; err != nil {
				s.notify(failure, err)
			}
			l.RefreshOutbox()
		}
	})
}

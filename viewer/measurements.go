package viewer

import (
	"context"
	"fmt"
	"slices"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer/slice"
)

// Measurement is a length, angle or ellipse on one plane of one volume.
type Measurement struct {
	stored  api.Measurement // as the daemon has it, or will
	drawing                 // as the user has it
	readout []string
	readFor readoutKey
	adopted int // counts the versions that were saved elsewhere
}

// drawing is what an undo brings back. Its points are in the space of the scan as it is shown.
type drawing struct {
	points  []volume.Vec // never changed in place
	removed bool
}

type readoutKey struct {
	scan     *slice.Scan
	points   *volume.Vec
	complete bool
	unit     string
}

// measurements is a series' measurements, those that were removed too.
type measurements struct {
	all            []*Measurement
	selected, held *Measurement
	trouble        error // why they are not arriving
	listing
}

// Measurements returns those of the volume that is shown, oldest first.
func (r *Reading) Measurements() []*Measurement {
	return slices.DeleteFunc(slices.Clone(r.measured.all), func(m *Measurement) bool { return m.removed || m.stored.Volume != r.Index })
}

// Selected returns the measurement last drawn or touched, or nil.
func (r *Reading) Selected() *Measurement {
	if m := r.measured.selected; m != nil && !m.removed && m.stored.Volume == r.Index {
		return m
	}
	return nil
}

// Readout returns a measurement's figures, a line each.
func (r *Reading) Readout(m *Measurement) []string {
	if key := (readoutKey{r.Scan, &m.points[0], r.Scan.Missing() == 0, r.Unit()}); key != m.readFor {
		m.readFor, m.readout = key, readout(r.Scan, m.stored.Shape, m.points, key.unit)
	}
	lines := slices.Clip(m.readout)
	if m.stored.Shape == api.Ellipse && r.Slab.Mode != slice.Thin && !r.Flat() {
		lines = append(lines, "in the middle slice")
	}
	if m.stored.Review {
		lines = append(lines, "Drawn before more images arrived")
	}
	return lines
}

// Whereabouts names the slice that a measurement lies on.
func (r *Reading) Whereabouts(m *Measurement) string {
	normal := m.stored.Normal
	if p, found := r.paneAlong(normal); found {
		normal = r.Normal(p)
	}
	return fmt.Sprintf("%s %d", r.planeName(normal), r.Scan.Stops(normal).Nearest(m.points[0])+1)
}

// Reveal brings a measurement into view, and selects it.
func (r *Reading) Reveal(m *Measurement) {
	r.measured.selected = m
	if r.ShowVolume(m.stored.Volume); r.Scan == nil {
		return
	}
	r.Activate(r.turnTo(m.stored.Normal))
	r.MoveTo(m.points[0])
}

// Remove takes a measurement away.
func (r *Reading) Remove(m *Measurement) {
	before := m.drawing
	m.removed = true
	r.commit(m, before)
}

// commit saves a change, and lets it be undone.
func (r *Reading) commit(m *Measurement, before drawing) {
	adopted := m.adopted
	set := func(d drawing) func() {
		return func() {
			if m.adopted != adopted {
				r.session.notify(overtakenNotice, nil)
				return
			}
			m.drawing = d
			r.store(m)
			switch l := r.leader; { // nothing is undone out of sight
			case r != l && !l.Compares(r.Series.ID):
				l.ToggleCompare(r.Series.ID)
			case slices.Contains(r.Compared(), r) && !r.inSight(m):
				r.Reveal(m)
			}
		}
	}
	r.History.Record(set(before), set(m.drawing))
	r.store(m)
}

func (r *Reading) store(m *Measurement) {
	r.measured.changes++
	daemon, shown := r.session.daemon, m.drawing
	revision, points := r.Series.Revision, r.spacing.toFile(shown.points)
	r.session.save(r.Series.ID, fmt.Sprintf("measurement %p", m), func() request {
		next := m.stored
		next.Revision, next.Points, next.Review, next.Deleted = revision, points, false, false
		if shown.removed && (m.stored.Version == 0 || m.stored.Deleted) {
			return request{}
		}
		var answer api.Measurement
		return request{
			send: func(ctx context.Context) (err error) {
				if shown.removed {
					answer.Work, err = daemon.DeleteMeasurement(ctx, next.ID, next.Version)
				} else {
					answer, err = daemon.SaveMeasurement(ctx, next)
				}
				return err
			},
			done: func() {
				m.stored.ID, m.stored.Version, m.stored.Deleted, m.stored.Review = answer.ID, answer.Version, shown.removed, false
				r.measured.changes++
			},
		}
	})
}

// followMeasurements lists the series' measurements if anyone has changed them.
func (r *Reading) followMeasurements() {
	own, id, daemon := r.measured, r.Series.ID, r.session.daemon
	own.follow(r, &own.trouble, func() func(context.Context) (func(), error) {
		return func(ctx context.Context) (func(), error) {
			list, err := daemon.Measurements(ctx, id)
			return func() {
				if own == r.measured {
					r.adopt(list)
				}
			}, err
		}
	})
}

// adopt takes the daemon's list as the truth, but for what is being dragged or was refused.
func (r *Reading) adopt(list []api.Measurement) {
	own := r.measured
	for _, m := range own.all {
		listed := slices.ContainsFunc(list, func(other api.Measurement) bool { return other.ID == m.stored.ID })
		if !m.removed && !listed && m.stored.Version > 0 && m != own.held {
			m.removed, m.adopted = true, m.adopted+1
		}
	}
	for _, stored := range list {
		if len(stored.Points) != stored.Shape.Points() || len(stored.Points) == 0 {
			continue
		}
		n := slices.IndexFunc(own.all, func(m *Measurement) bool { return m.stored.ID == stored.ID })
		if n < 0 {
			n, own.all = len(own.all), append(own.all, &Measurement{})
		}
		if m := own.all[n]; m != own.held && m.stored.Version != stored.Version {
			m.stored, m.drawing, m.adopted = stored, drawing{points: r.spacing.toShown(stored.Points)}, m.adopted+1
			m.stored.Normal = planeOf(m.points, stored.Normal, &r.Scan.Geometry)
		}
	}
}

// planeOf returns a measurement's unit normal. Another program may give none: the plane is then
// that of its points, and for a line one near to the scan's slices.
func planeOf(points []volume.Vec, normal volume.Vec, g *volume.Geometry) volume.Vec {
	first, last := points[1].Sub(points[0]), points[len(points)-1].Sub(points[0])
	for _, n := range []volume.Vec{normal, first.Cross(last), first.Cross(g.Normal()).Cross(first), first.Cross(g.Row)} {
		if length := n.Norm(); length > 0 && volume.Finite(length) {
			return n.Unit()
		}
	}
	return g.Normal()
}

package viewer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"voxroom/internal/api"
	"voxroom/internal/explore"
	"voxroom/internal/explore/edit"
	"voxroom/internal/structure"
)

// dragPause is the time between saves during a drag, which changes a structure in every frame.
const dragPause = time.Second

// editorState is a structure's [api.Structure.State].
type editorState struct {
	Draft   edit.State   `json:"draft,omitzero"`
	Look    explore.Look `json:"look"`
	Outline bool         `json:"outline,omitempty"`
	// Colour and Opacity are those that it was saved with. If they are no longer, another program has set them.
	Colour  [3]uint8 `json:"colour"`
	Opacity float64  `json:"opacity"`
}

// save queues a structure. What is sent is what it is when its turn comes.
func (l *KeptList) save(k *Kept) {
	s := l.r.session
	l.listing.changes++
	s.save(l.series, fmt.Sprintf("structure %p", k), func() request {
		next, content, held := k.Stored, k.Content, l.r.History.held && s.Reading == l.r
		if content.removed && (next.Version == 0 || next.Deleted) {
			return request{}
		}
		if l.holds(k) && l.r.Scan.Missing() == 0 { // the colour that it is about to have
			k.gauged.shape = explore.ShapeOf(l.r.Scan.Volume, k.Mask)
		}
		layer := explore.Harmonise([]explore.Look{k.Look}, []explore.Shape{k.gauged.shape})[0]
		if k.Look.Opacity == 0 && k.Opacity > 0 { // it depends on the other structures
			layer.Opacity = k.Opacity
		}
		next.Series, next.Revision, next.Volume, next.Review, next.Deleted = l.series, l.revision, k.volume, content.Review, false
		next.Name, next.Colour, next.Opacity = content.Name, layer.Colour.Bytes(), float64(layer.Opacity)
		answer := k.Stored
		return request{
			send: func(ctx context.Context) (err error) {
				if content.removed {
					answer.Work, err = s.daemon.DeleteStructure(ctx, next.ID, next.Version)
				} else if err = content.encode(&next); err == nil {
					answer, err = s.daemon.SaveStructure(ctx, next)
				}
				if held && err == nil {
					pause(ctx, dragPause)
				}
				return err
			},
			done: func() {
				k.Stored = answer
				k.Stored.Mask, k.Stored.State = nil, nil
				l.listing.changes++
			},
		}
	})
}

func (c Content) encode(s *api.Structure) (err error) {
	state := editorState{Look: c.Look, Outline: c.Outline, Colour: s.Colour, Opacity: s.Opacity}
	if state.Draft, err = c.State(); err != nil {
		return err
	}
	if s.State, err = json.Marshal(state); err != nil {
		return err
	}
	s.Mask, err = c.Mask.MarshalBinary()
	return err
}

// decode trusts the mask. A state that is absent, or does not fit it, leaves a plain structure.
func decode(s api.Structure) (Content, error) {
	mask := new(structure.Mask)
	if err := mask.UnmarshalBinary(s.Mask); err != nil {
		return Content{}, err
	}
	c := Content{Name: s.Name, Review: s.Review, Draft: edit.New(mask), Look: explore.Look{Colour: explore.ColourOf(s.Colour), Opacity: float32(s.Opacity)}}
	var state editorState
	if json.Unmarshal(s.State, &state) == nil {
		if draft, err := edit.Restore(mask, state.Draft); err == nil {
			c.Draft = draft
		}
		if c.Outline = state.Outline; state.Colour == s.Colour && state.Opacity == s.Opacity {
			c.Look = state.Look
		}
	}
	return c, nil
}

// listed is a structure that the daemon has. Its content is loaded only if this viewer lacks that version.
type listed struct {
	api.Structure
	content *Content
}

// follow loads the series' structures if anyone has changed them.
func (l *KeptList) follow() {
	if l.r.Outdated { // the daemon now has them on other voxels
		return
	}
	daemon := l.r.session.daemon
	l.listing.follow(l.r, &l.Trouble, func() func(context.Context) (func(), error) {
		versions := map[string]int{}
		for _, k := range l.all {
			versions[k.Stored.ID] = k.Stored.Version
		}
		return func(ctx context.Context) (func(), error) {
			rows, err := daemon.Structures(ctx, l.series)
			list := make([]listed, len(rows))
			for n, row := range rows {
				if list[n].Structure = row; versions[row.ID] == row.Version {
					continue
				}
				if row, err = daemon.Structure(ctx, row.ID); err != nil {
					return nil, err
				}
				content, err := decode(row)
				if err != nil {
					return nil, &api.Error{Message: err.Error()} // asking again would not help
				}
				content.removed, row.Mask, row.State = row.Deleted, nil, nil
				list[n] = listed{row, &content}
			}
			return func() { l.adopt(list) }, err
		}
	})
}

// adopt takes the daemon's list as the truth, but for structures that it has never taken.
func (l *KeptList) adopt(list []listed) {
	for _, k := range l.all {
		if k.Stored.Version > 0 && !slices.ContainsFunc(list, func(s listed) bool { return s.ID == k.Stored.ID }) {
			if k.Stored.Deleted = true; !k.removed {
				k.removed, k.adopted = true, k.adopted+1
			}
		}
	}
	first := len(l.all) == 0
	for _, s := range list {
		if s.content == nil || s.Series != l.series || s.Revision != l.revision {
			continue
		}
		n := slices.IndexFunc(l.all, func(k *Kept) bool { return k.Stored.ID == s.ID })
		if n < 0 {
			n, l.all = len(l.all), append(l.all, &Kept{volume: s.Volume})
		}
		k := l.all[n]
		k.Stored, k.Content, k.preview, k.adopted, k.awaited = s.Structure, *s.content, nil, k.adopted+1, !l.arriving
	}
	l.arriving = false
	if all := l.All(); first && len(all) > 0 && !l.chosen {
		l.mode, l.selected = List, all[0]
	}
}

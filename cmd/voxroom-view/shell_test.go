package main

import (
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// shell does to the viewer's window what a file manager and a window manager would.
type shell struct {
	*desktop
	x      *xgb.Conn
	window xproto.Window
}

func (d *desktop) shell() shell {
	found, err := d.command("xdotool", "search", "--name", "^voxroom$").Output()
	must(d.t, err)
	window, err := strconv.Atoi(strings.TrimSpace(string(found)))
	must(d.t, err)
	xgb.Logger.SetOutput(io.Discard) // it complains of a server that needs no password
	x, err := xgb.NewConnDisplay(d.display)
	must(d.t, err)
	d.t.Cleanup(x.Close)
	return shell{d, x, xproto.Window(window)}
}

func (s shell) atom(name string) xproto.Atom {
	reply, err := xproto.InternAtom(s.x, false, uint16(len(name)), name).Reply()
	must(s.t, err)
	return reply.Atom
}

func (s shell) tell(kind string, words ...uint32) {
	data := xproto.ClientMessageDataUnionData32New(append(words, make([]uint32, 5-len(words))...))
	s.post(xproto.ClientMessageEvent{Format: 32, Window: s.window, Type: s.atom(kind), Data: data})
}

func (s shell) post(event xgb.Event) {
	must(s.t, xproto.SendEventChecked(s.x, false, s.window, 0, string(event.Bytes())).Check())
}

// close presses the window's close button.
func (s shell) close() { s.tell("WM_PROTOCOLS", uint32(s.atom("WM_DELETE_WINDOW"))) }

// drop drops a file on the window, by version 5 of the XDND protocol.
func (s shell) drop(path string) {
	source, err := xproto.NewWindowId(s.x)
	must(s.t, err)
	xproto.CreateWindow(s.x, 0, source, xproto.Setup(s.x).DefaultScreen(s.x).Root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, 0, nil)
	xproto.SetSelectionOwner(s.x, source, s.atom("XdndSelection"), xproto.TimeCurrentTime)
	s.tell("XdndEnter", uint32(source), 5<<24, uint32(s.atom("text/uri-list")))
	s.tell("XdndDrop", uint32(source))
	for {
		event, failure := s.x.WaitForEvent()
		if event == nil {
			s.t.Fatalf("the X server gives no event: %v", failure)
		}
		if ask, ok := event.(xproto.SelectionRequestEvent); ok {
			list := (&url.URL{Scheme: "file", Path: path}).String() + "\r\n"
			xproto.ChangeProperty(s.x, xproto.PropModeReplace, ask.Requestor, ask.Property, ask.Target, 8, uint32(len(list)), []byte(list))
			s.post(xproto.SelectionNotifyEvent{Time: ask.Time, Requestor: ask.Requestor, Selection: ask.Selection, Target: ask.Target, Property: ask.Property})
			return
		}
	}
}

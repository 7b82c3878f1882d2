package server

import (
	"io"
	"net/http"
	"time"
)

const importScan = "POST /v1/imports"

func (s *Server) importScan(w http.ResponseWriter, r *http.Request, who peer) error {
	rows, err := s.Import(r.Context(), who.actor(), &unhurried{body: r.Body, control: http.NewResponseController(w)})
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // the client has gone, which is no fault
	}
	return answer(w, rows, err)
}

// unhurried lets a body take any time, as long as it keeps coming.
type unhurried struct {
	body    io.Reader
	control *http.ResponseController
	ended   bool
}

func (u *unhurried) Read(p []byte) (int, error) {
	// A deadline that was set after the end would cut off the wait for the answer.
	if u.ended {
		return 0, io.EOF
	}
	if err := u.control.SetReadDeadline(time.Now().Add(stallTime)); err != nil {
		return 0, err
	}
	n, err := u.body.Read(p)
	u.ended = err == io.EOF
	return n, err
}

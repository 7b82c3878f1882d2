package api

import "time"

// Status is the daemon's account of itself. It names no patient.
type Status struct {
	Started time.Time     `json:"started"`
	Drops   []string      `json:"drops"` // the watched folders
	Series  map[State]int `json:"series"`
	// Unread counts the files that have been seen but not yet read.
	Unread int `json:"unread"`
	// Analysing is the ID of the series being analysed, if any, and Progress runs from 0 to 1.
	Analysing string  `json:"analysing"`
	Progress  float64 `json:"progress"`
	// Backend is "cpu" or "cuda". BackendReason says why it is not "cuda".
	Backend       string    `json:"backend"`
	BackendReason string    `json:"backendReason"`
	Disk          Disk      `json:"disk"`
	Outbox        Outbox    `json:"outbox"` // only the parcels that wait
	Problems      []Problem `json:"problems"`
}

// Disk is the room that the store takes and has left, in bytes.
type Disk struct {
	Used int64 `json:"used"`
	Free int64 `json:"free"`
}

// Problem is something for the admin to mend. It lasts for as long as its cause.
type Problem struct {
	Code   string `json:"code"` // stable
	Text   string `json:"text"`
	Remedy string `json:"remedy"`
}

// Error is the daemon's refusal of a request.
type Error struct {
	Status  int    `json:"-"` // HTTP's
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// AuditRecord is one line of the audit trail. It names no patient.
type AuditRecord struct {
	Time   time.Time `json:"time"`
	User   string    `json:"user"` // a login name, or "voxroom" for the daemon's own acts
	UID    int       `json:"uid"`
	Action string    `json:"action"`
	Series string    `json:"series,omitempty"`
	Detail string    `json:"detail,omitempty"`
}

package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Parcel is a segmentation on its way to the PACS, or one that has arrived. It names no patient.
type Parcel struct {
	ID         string         `json:"id"`
	Series     string         `json:"series"`
	Structures map[string]int `json:"structures"` // the version of each, by ID
	User       string         `json:"user"`
	Queued     time.Time      `json:"queued"`
	// Sent is when the PACS said that it has stored it. Until then, Error is why the last attempt failed.
	Sent     time.Time `json:"sent,omitzero"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error,omitempty"`
	// Held is set on one from a backup, which does not go until a user sends its structures again.
	Held bool `json:"held,omitempty"`
}

// Waiting reports whether the parcel has yet to arrive.
func (p Parcel) Waiting() bool { return p.Sent.IsZero() }

// Stuck says why a waiting parcel has not gone as it should, if it has not.
func (p Parcel) Stuck() string {
	switch {
	case p.Held:
		return "it is from a backup, and may have been sent or withdrawn since: send it again, or withdraw it"
	case p.Waiting() && p.Attempts == 0 && time.Since(p.Queued) > 30*time.Second:
		return "nothing is delivering the outbox"
	}
	return p.Error
}

// Outbox is the state of sending.
type Outbox struct {
	Destination string   `json:"destination"` // empty while sending is off
	Parcels     []Parcel `json:"parcels"`     // oldest first
}

// Shipment names structures to send.
type Shipment struct {
	Structures []string `json:"structures"` // IDs
}

// SendToPACS puts stored structures of one volume into the outbox, as one DICOM SEG. If the same
// ones are still waiting there, the answer is their parcel.
func (c *Client) SendToPACS(ctx context.Context, series string, structures []string) (p Parcel, err error) {
	err = c.exchange(ctx, http.MethodPost, seriesPath(series)+"/outbox", Shipment{structures}, &p)
	return p, err
}

// Outbox returns the parcels that wait or were lately sent: those of one series, or all for "".
func (c *Client) Outbox(ctx context.Context, series string) (Outbox, error) {
	return get[Outbox](ctx, c, "/outbox?series="+url.QueryEscape(series))
}

// Withdraw takes a waiting parcel out of the outbox. An attempt that is under way may still deliver it.
func (c *Client) Withdraw(ctx context.Context, parcel string) error {
	return c.call(ctx, http.MethodDelete, "/outbox/"+url.PathEscape(parcel), nil)
}

// State says for people how far the parcel has come.
func (p Parcel) State() string {
	switch {
	case !p.Waiting():
		return "sent " + p.Sent.Local().Format(time.DateTime)
	case p.Attempts > 0:
		return fmt.Sprintf("waiting; attempt %d failed: %s", p.Attempts, p.Error)
	case p.Stuck() != "":
		return "waiting; " + p.Stuck()
	}
	return "waiting"
}

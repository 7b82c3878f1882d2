package api

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Retry has a series' files read again, and the series analysed if that has not succeeded.
func (c *Client) Retry(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, seriesPath(id)+"/retry", nil)
}

// Pin protects a series from eviction, or stops doing so, which only admins may.
func (c *Client) Pin(ctx context.Context, id string, pinned bool) error {
	method := http.MethodDelete
	if pinned {
		method = http.MethodPut
	}
	return c.call(ctx, method, seriesPath(id)+"/pin", nil)
}

// Names says who a series' patient is where series with one ID, issuer and birth date differ in name.
// That may be a change of name, or an anonymiser's one ID for everyone.
type Names string

// The choices.
const (
	OneName  Names = ""     // Erase is refused if names differ
	AllNames Names = "all"  // they are one patient
	SameName Names = "same" // the patient is only those with the series' own name
)

// Patient returns the rows that Erase would remove. It is for admins.
func (c *Client) Patient(ctx context.Context, id string, names Names) ([]Series, error) {
	return get[[]Series](ctx, c, patientPath(id, names))
}

// Erase removes the patient whom a series belongs to, and returns the IDs of their rows. It is for admins.
func (c *Client) Erase(ctx context.Context, id string, names Names) (erased []string, err error) {
	err = c.call(ctx, http.MethodDelete, patientPath(id, names), &erased)
	return erased, err
}

func patientPath(id string, names Names) string {
	return seriesPath(id) + "/patient?names=" + url.QueryEscape(string(names))
}

// Audit returns the audit trail from a time on: all of it, or else that of one series. It is for admins.
func (c *Client) Audit(ctx context.Context, since time.Time, series string) ([]AuditRecord, error) {
	query := url.Values{"since": {since.Format(time.RFC3339)}, "series": {series}}
	return get[[]AuditRecord](ctx, c, "/audit?"+query.Encode())
}

// Backup writes a tar archive of the store. It is for admins.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.ask(ctx, http.MethodGet, "/backup", nil, nil, func(response *http.Response) error {
		_, err := io.Copy(w, response.Body)
		return err
	})
}

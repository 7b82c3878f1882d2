package api

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"voxroom/internal/volume"
)

// Work is what structures and measurements have in common. To save one, a client fills in the
// fields down to Review; the daemon sets the others.
type Work struct {
	ID string `json:"id"` // from NewID, before the first save
	// Series, Revision and Volume name the volume that it lies on. It may be saved on a revision
	// that has been replaced. It is always read on the current one, carried over by patient position.
	Series   string `json:"series"`
	Revision int    `json:"revision"`
	Volume   int    `json:"volume"`
	// Version counts its saves. In a save it is the version built on, and 0 for a new one.
	Version int `json:"version"`
	// Review is set by carrying over, and stays until a save on the current revision clears it.
	Review bool `json:"review"`

	Author  string    `json:"author"` // the login name of who first saved it
	Editor  string    `json:"editor"` // and of who saved this version
	Created time.Time `json:"created,omitzero"`
	Saved   time.Time `json:"saved,omitzero"`
	// ConflictOf is the ID of the one that this was meant to change, but that had changed meanwhile.
	ConflictOf string `json:"conflictOf,omitempty"`
	Deleted    bool   `json:"deleted,omitempty"`
	Earlier    bool   `json:"earlier,omitempty"` // a later version exists
}

// Ref names the volume that the work lies on.
func (w Work) Ref() VolumeRef { return VolumeRef{w.Series, w.Revision, w.Volume} }

// NewID returns the ID of a new structure or measurement.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// IsID reports whether a text has the form that [NewID] gives, which has no room for a name.
func IsID(text string) bool { return len(text) == 16 && strings.Trim(text, "0123456789abcdef") == "" }

// Structure is a set of voxels that a user keeps.
type Structure struct {
	Work
	Name    string   `json:"name"`   // personal data, for all that the daemon knows
	Colour  [3]uint8 `json:"colour"` // sRGB
	Opacity float64  `json:"opacity"`
	// Method is a word for how it was made: tree, curve, strokes, brush, model, import.
	Method string `json:"method"`

	// Mask is a structure.Mask of the volume's size, in its binary form. Lists leave it out.
	Mask []byte `json:"mask,omitempty"`
	// State is the editor's own, such as strokes and corrections. Lists leave it out, and so does
	// carrying over to another grid.
	State []byte `json:"state,omitempty"`
}

// Shape is a kind of measurement.
type Shape string

// The shapes, and their points.
const (
	Length  Shape = "length"  // its two ends
	Angle   Shape = "angle"   // one arm's end, the vertex, the other arm's end
	Ellipse Shape = "ellipse" // the centre, and an end of each axis
)

// Points returns how many points a shape has, or 0 if there is no such shape.
func (s Shape) Points() int { return map[Shape]int{Length: 2, Angle: 3, Ellipse: 3}[s] }

// Measurement is a shape that a user has drawn. Its figures follow from the volume.
type Measurement struct {
	Work
	Name   string       `json:"name"`
	Shape  Shape        `json:"shape"`
	Points []volume.Vec `json:"points"` // in the patient space of the volume's header
	Normal volume.Vec   `json:"normal"` // of the plane that it was drawn on
}

// Structures lists a series' structures, oldest first. [Series.Edits] says when to ask again.
func (c *Client) Structures(ctx context.Context, series string) ([]Structure, error) {
	return get[[]Structure](ctx, c, seriesPath(series)+"/structures")
}

// StructureHistory is Structures with the deleted ones, and the earlier versions that are kept.
func (c *Client) StructureHistory(ctx context.Context, series string) ([]Structure, error) {
	return get[[]Structure](ctx, c, seriesPath(series)+"/structures?all=1")
}

// Structure returns a structure with its mask and state, even a deleted one.
func (c *Client) Structure(ctx context.Context, id string) (Structure, error) {
	return c.StructureVersion(ctx, id, 0)
}

// StructureVersion returns one of the versions that StructureHistory lists, or the latest for 0.
func (c *Client) StructureVersion(ctx context.Context, id string, version int) (Structure, error) {
	return get[Structure](ctx, c, workPath("structures", id, version))
}

// SaveStructure saves a structure whole, and returns it, less mask and state, once it is on disk.
// The next save must have the answer's ID and Version.
//
// If someone else has saved or deleted it since s.Version, both sides are kept: the answer is a new
// structure, whose ConflictOf is s.ID. A save that got no answer is safe to send again, unchanged;
// do so before the next one, which would otherwise conflict with it.
func (c *Client) SaveStructure(ctx context.Context, s Structure) (saved Structure, err error) {
	err = c.exchange(ctx, http.MethodPut, workPath("structures", s.ID, 0), s, &saved)
	return saved, err
}

// DeleteStructure deletes a version of a structure, and is refused with status 409 if there is a
// later one. It is safe to send again. To undo it, save the structure with the answer's Version.
func (c *Client) DeleteStructure(ctx context.Context, id string, version int) (deleted Work, err error) {
	err = c.call(ctx, http.MethodDelete, workPath("structures", id, version), &deleted)
	return deleted, err
}

// Measurements lists a series' measurements, oldest first. [Series.Edits] says when to ask again.
func (c *Client) Measurements(ctx context.Context, series string) ([]Measurement, error) {
	return get[[]Measurement](ctx, c, seriesPath(series)+"/measurements")
}

// MeasurementHistory is like StructureHistory.
func (c *Client) MeasurementHistory(ctx context.Context, series string) ([]Measurement, error) {
	return get[[]Measurement](ctx, c, seriesPath(series)+"/measurements?all=1")
}

// SaveMeasurement is like SaveStructure.
func (c *Client) SaveMeasurement(ctx context.Context, m Measurement) (saved Measurement, err error) {
	err = c.exchange(ctx, http.MethodPut, workPath("measurements", m.ID, 0), m, &saved)
	return saved, err
}

// DeleteMeasurement is like DeleteStructure.
func (c *Client) DeleteMeasurement(ctx context.Context, id string, version int) (deleted Work, err error) {
	err = c.call(ctx, http.MethodDelete, workPath("measurements", id, version), &deleted)
	return deleted, err
}

// SetSpacing stores the mm from one column, row and slice to the next, for a series whose files do
// not say. It comes back as [Series.Spacing].
func (c *Client) SetSpacing(ctx context.Context, series string, mm volume.Vec) error {
	return c.exchange(ctx, http.MethodPut, seriesPath(series)+"/spacing", mm, nil)
}

// Export says what a client is about to write out of a series.
type Export struct {
	Format     string   `json:"format"`     // nifti, stl, png, csv or seg
	Structures []string `json:"structures"` // IDs
}

// RecordExport enters an export in the audit trail. Call it before writing.
func (c *Client) RecordExport(ctx context.Context, series string, export Export) error {
	return c.exchange(ctx, http.MethodPost, seriesPath(series)+"/exports", export, nil)
}

func workPath(kind, id string, version int) string {
	return fmt.Sprintf("/%s/%s?version=%d", kind, url.PathEscape(id), version)
}

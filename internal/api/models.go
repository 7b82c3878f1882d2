package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Catalogue is what a series' type and model may be set to.
type Catalogue struct {
	Types  []string `json:"types"`
	Models []Model  `json:"models"`
	// MayTeach says whether the classifier learns from this user's choices of type.
	MayTeach bool `json:"mayTeach"`
}

// Model describes a model in use.
type Model struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Types       []string `json:"types"`    // that it serves
	Channels    []string `json:"channels"` // empty if it takes one volume
	Network     string   `json:"network"`
	BuiltIn     bool     `json:"builtIn"`
	Research    bool     `json:"research"`
	Hash        string   `json:"hash"`
}

// Lesson is a sample that the classifier was taught.
type Lesson struct {
	Series string    `json:"series"`
	Type   string    `json:"type"`
	User   string    `json:"user"`
	Time   time.Time `json:"time"`
}

// Catalogue returns the types and the models.
func (c *Client) Catalogue(ctx context.Context) (Catalogue, error) {
	return get[Catalogue](ctx, c, "/models")
}

// SetType gives a series a type, and teaches it to the classifier if this user may teach. An empty
// name takes the choice back, and its lesson. The series keeps its analysis until the next is done;
// the row's Analysis then changes.
func (c *Client) SetType(ctx context.Context, id, name string) (Series, error) {
	return c.choose(ctx, seriesPath(id)+"/type", name)
}

// SetModel has a series analysed by a model, or with an empty name by that of its type.
func (c *Client) SetModel(ctx context.Context, id, name string) (Series, error) {
	return c.choose(ctx, seriesPath(id)+"/model", name)
}

func (c *Client) choose(ctx context.Context, path, name string) (row Series, err error) {
	method := http.MethodDelete
	if name != "" {
		method, path = http.MethodPut, path+"/"+url.PathEscape(name)
	}
	err = c.call(ctx, method, path, &row)
	return row, err
}

// AnalyseVolume queues another volume of a series' current revision, to get the codebook and tree
// of the representative one. The result appears in the row's Analyses. Asking twice is harmless.
func (c *Client) AnalyseVolume(ctx context.Context, id string, index int) error {
	return c.call(ctx, http.MethodPost, fmt.Sprintf("%s/volumes/%d/analyse", seriesPath(id), index), nil)
}

// Stale returns the rows that another model, or another version of theirs, would now analyse. It is for admins.
func (c *Client) Stale(ctx context.Context) ([]Series, error) {
	return get[[]Series](ctx, c, "/stale")
}

// Reanalyse queues the stale rows, and returns them. It is for admins.
func (c *Client) Reanalyse(ctx context.Context) (rows []Series, err error) {
	err = c.call(ctx, http.MethodPost, "/stale/reanalyse", &rows)
	return rows, err
}

// Lessons returns what the classifier was taught, oldest first. It is for admins.
func (c *Client) Lessons(ctx context.Context) ([]Lesson, error) {
	return get[[]Lesson](ctx, c, "/lessons")
}

// Unteach takes back the lesson of a series, which keeps its type. It is for admins.
func (c *Client) Unteach(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, "/lessons/"+url.PathEscape(id), nil)
}

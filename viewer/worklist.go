package viewer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"voxroom/internal/api"
)

// Order is how the worklist sorts patients.
type Order int

// The orders.
const (
	ByArrival Order = iota
	ByStudyDate
	ByName
)

// Level is what a line of the worklist stands for.
type Level int

// The levels.
const (
	PatientLine Level = iota
	NameLine          // a patient of whom only a name is known, or the path of a file
	StudyLine
	SeriesLine
)

// Line is one line of the worklist. A heading has the ID of the first series beneath it.
type Line struct {
	Level Level
	ID    string
}

// Worklist holds the daemon's series, grouped by patient and study.
type Worklist struct {
	rows   map[string]api.Series
	texts  map[string]string // what a search looks through, of the rows that one has come to
	search string
	order  Order
	lines  []Line
	fresh  bool // lines is up to date
}

func (w *Worklist) apply(event api.Event) {
	if event.Snapshot {
		w.rows, w.texts, w.fresh = make(map[string]api.Series, len(event.Series)), map[string]string{}, false
	}
	for _, row := range event.Series {
		// Most events only report progress, and need no sorting.
		old, known := w.rows[row.ID]
		w.fresh = w.fresh && known && old.Identity == row.Identity && old.Study == row.Study &&
			old.Type == row.Type && old.State == row.State && old.Arrived.Equal(row.Arrived)
		w.rows[row.ID] = row
		delete(w.texts, row.ID)
	}
	for _, id := range event.Removed {
		delete(w.rows, id)
		delete(w.texts, id)
		w.fresh = false
	}
}

// Len returns the number of series, whatever the search.
func (w *Worklist) Len() int { return len(w.rows) }

// Row returns a series.
func (w *Worklist) Row(id string) api.Series { return w.rows[id] }

// Arrange keeps the series that have every word of search, in an order.
func (w *Worklist) Arrange(search string, order Order) {
	w.fresh = w.fresh && search == w.search && order == w.order
	w.search, w.order = search, order
}

// patient is all that must agree for two studies to be listed as one person's.
type patient struct{ name, id, issuer, birthDate string }

func patientOf(row api.Series) patient {
	return patient{row.Identity.PatientName, row.Identity.PatientID, row.Identity.Issuer, row.Identity.BirthDate}
}

// group is a patient or a study.
type group struct {
	first   *api.Series
	arrived time.Time // of the latest series
	dated   string    // of the latest study
	studies []*group
	series  []*api.Series
}

func (g *group) include(row *api.Series) {
	if row.Arrived.After(g.arrived) {
		g.arrived = row.Arrived
	}
	g.dated = max(g.dated, studied(*row))
	if g.first == nil || row.ID < g.first.ID {
		g.first = row
	}
}

// Lines returns the worklist from top to bottom.
func (w *Worklist) Lines() []Line {
	if w.fresh {
		return w.lines
	}
	w.lines, w.fresh = nil, true
	for _, person := range slices.SortedFunc(slices.Values(w.patients()), w.order.compare) {
		level := PatientLine
		if id := person.first.Identity; id.PatientID+id.BirthDate+id.Sex == "" {
			level = NameLine
		}
		w.lines = append(w.lines, Line{level, person.first.ID})
		for _, study := range slices.SortedFunc(slices.Values(person.studies), ByStudyDate.compare) {
			if id := study.first.Identity; id.StudyDate != "" || id.StudyDescription != "" || len(person.studies) > 1 {
				w.lines = append(w.lines, Line{StudyLine, study.first.ID})
			}
			slices.SortFunc(study.series, func(a, b *api.Series) int { return compareSeries(*a, *b) })
			for _, row := range study.series {
				w.lines = append(w.lines, Line{SeriesLine, row.ID})
			}
		}
	}
	return w.lines
}

func (w *Worklist) patients() (people []*group) {
	type key struct {
		patient
		study string
	}
	words := strings.Fields(strings.ToLower(w.search))
	persons, studies := map[key]*group{}, map[key]*group{}
	for id := range w.rows {
		if !w.matches(id, words) {
			continue
		}
		row := new(w.rows[id])
		studyKey := key{patientOf(*row), cmp.Or(row.Study, row.ID)}
		personKey := studyKey
		if personKey.id != "" { // blanks never join two studies
			personKey.study = ""
		}
		if persons[personKey] == nil {
			persons[personKey] = &group{}
			people = append(people, persons[personKey])
		}
		person := persons[personKey]
		if studies[studyKey] == nil {
			studies[studyKey] = &group{}
			person.studies = append(person.studies, studies[studyKey])
		}
		study := studies[studyKey]
		person.include(row)
		study.include(row)
		study.series = append(study.series, row)
	}
	return people
}

func (w *Worklist) matches(series string, words []string) bool {
	if len(words) > 0 && w.texts[series] == "" {
		row := w.rows[series]
		id := row.Identity
		w.texts[series] = strings.ToLower(strings.Join([]string{
			PersonName(id.PatientName), id.PatientID, Date(id.BirthDate), Date(id.StudyDate), id.StudyDescription, id.Accession,
			id.Description, id.Modality, row.Type, string(row.State), row.Source, row.ID,
		}, " "))
	}
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(w.texts[series], word) })
}

func (o Order) compare(a, b *group) int {
	var first int
	switch o {
	case ByName:
		first = strings.Compare(strings.ToLower(a.first.Identity.PatientName), strings.ToLower(b.first.Identity.PatientName))
	case ByStudyDate:
		first = strings.Compare(b.dated, a.dated)
	case ByArrival:
	}
	return cmp.Or(first, b.arrived.Compare(a.arrived), strings.Compare(a.first.ID, b.first.ID))
}

func compareSeries(a, b api.Series) int {
	number := func(row api.Series) int {
		n, _ := strconv.Atoi(row.Identity.SeriesNumber) // series with no number come first
		return n
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), strings.Compare(a.Identity.Description, b.Identity.Description), strings.Compare(a.ID, b.ID))
}

func (w *Worklist) neighbour(id string, step int) (string, bool) {
	lines := w.Lines()
	for n := slices.Index(lines, Line{SeriesLine, id}) + step; n >= 0 && n < len(lines); n += step {
		if lines[n].Level == SeriesLine && w.rows[lines[n].ID].Viewable {
			return lines[n].ID, true
		}
	}
	return "", false
}

func (w *Worklist) anyPending() bool {
	for _, row := range w.rows {
		if pending(row) {
			return true
		}
	}
	return false
}

// Package health keeps the list of what is wrong, for the admin.
package health

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"voxroom/internal/api"
)

// Board holds the current problems. Their text is logged, so it must name no patient and no
// dropped file. The zero Board is empty and ready.
type Board struct {
	mutex    sync.Mutex
	problems map[key]api.Problem
}

// key tells apart problems of one code, such as those of two drop folders.
type key struct{ code, subject string }

// Raise puts a problem on the board, or replaces it.
func (b *Board) Raise(subject string, p api.Problem) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.problems == nil {
		b.problems = map[key]api.Problem{}
	}
	if _, known := b.problems[key{p.Code, subject}]; !known {
		slog.Warn(p.Text, "problem", p.Code, "remedy", p.Remedy)
	}
	b.problems[key{p.Code, subject}] = p
}

// Clear takes a problem off the board, if it is there.
func (b *Board) Clear(subject, code string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if _, known := b.problems[key{code, subject}]; known {
		slog.Info("a problem is over", "problem", code)
		delete(b.problems, key{code, subject})
	}
}

// Track raises a problem, with the error after its text, or clears it if there is no error.
func (b *Board) Track(subject string, p api.Problem, err error) {
	if err == nil {
		b.Clear(subject, p.Code)
		return
	}
	p.Text += ": " + err.Error()
	b.Raise(subject, p)
}

// About returns a problem of a subject, if it has any.
func (b *Board) About(subject string) (api.Problem, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for key, problem := range b.problems {
		if key.subject == subject {
			return problem, true
		}
	}
	return api.Problem{}, false
}

// Problems returns what is on the board, by code, each once.
func (b *Board) Problems() []api.Problem {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	problems := slices.AppendSeq([]api.Problem{}, maps.Values(b.problems))
	slices.SortFunc(problems, func(p, q api.Problem) int { return cmp.Or(cmp.Compare(p.Code, q.Code), cmp.Compare(p.Text, q.Text)) })
	return slices.Compact(problems)
}

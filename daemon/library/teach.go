package library

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/daemon/store"
	"voxroom/internal/api"
)

// taught is the classifier, as last retrained.
type taught struct {
	sync.Mutex
	classifier *classifier.Classifier
	version    string // of the lessons and the types
}

// classifier returns the classifier that knows the store's lessons. Those of a type that no model
// file names any longer lie idle.
func (l *Library) classifier(types []string) (*classifier.Classifier, error) {
	l.taught.Lock()
	defer l.taught.Unlock()
	version, err := l.store.LessonsVersion()
	if version = fmt.Sprint(version, types); err != nil || version == l.taught.version {
		return l.taught.classifier, err
	}
	stored, err := l.store.Lessons()
	if err != nil {
		return nil, err
	}
	var lessons []classifier.Lesson
	for _, s := range stored {
		lesson := classifier.Lesson{Type: s.Type}
		if err := json.Unmarshal(s.Description, &lesson.Description); err != nil {
			return nil, err
		}
		if slices.Contains(types, s.Type) {
			lessons = append(lessons, lesson)
		}
	}
	start := time.Now()
	c, progress := classifier.Teach(lessons)
	if len(lessons) > 0 {
		slog.Info("retrained the classifier", "lessons", len(lessons), "epochs", progress.Epochs, "mse", fmt.Sprintf("%.4f", progress.MSE), "took", time.Since(start).Round(time.Millisecond))
	}
	l.taught.classifier, l.taught.version = c, version
	return c, nil
}

// SetType gives a series a type, or with no name takes that back. If teaches is set, so goes its lesson.
func (l *Library) SetType(by store.Actor, id, name string, teaches bool) error {
	models := l.current.Load()
	if types := models.Types(); name != "" && !slices.Contains(types, name) {
		return refuse("no type is called %q; %sthe types are %s", name, config.Suggest(name, types), strings.Join(types, ", "))
	}
	_, s, err := l.series(models, id)
	if err != nil {
		return err
	}
	if classifier.Contradicts(s.Modality, name) {
		return refuse("its files say that it is %s, and %s is a type of %s", s.Modality, name, classifier.Modality(name))
	}
	var description []byte
	if name != "" && s.Features != nil {
		if description, err = json.Marshal(s.Description); err != nil {
			return err
		}
	}
	return l.store.ChooseType(by, id, name, teaches, description)
}

// SetModel has a series analysed by a model, or with no name by that of its type.
func (l *Library) SetModel(by store.Actor, id, name string) error {
	models := l.current.Load()
	m, known := models.Named(name)
	if !known && name != "" {
		return refuse("no model is called %q; %sthe models are %s", name, config.Suggest(name, models.Names()), strings.Join(models.Names(), ", "))
	}
	_, s, err := l.series(models, id)
	if err != nil {
		return err
	}
	if known && len(m.Channels) < 2 && len(m.Serves()) > 0 &&
		!slices.ContainsFunc(m.Serves(), func(served string) bool { return !classifier.Contradicts(s.Modality, served) }) {
		return refuse("its files say that it is %s, and %s is a model for %s", s.Modality, name, classifier.Modality(m.Serves()[0]))
	}
	return l.store.ChooseModel(by, id, name)
}

func refuse(format string, args ...any) error {
	return &api.Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

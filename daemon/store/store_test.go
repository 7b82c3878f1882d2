package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voxroom/daemon/watch"
	"voxroom/ingest"
	"voxroom/ingest/input"
	"voxroom/internal/api"
)

func TestOpenRefusesWhatItCouldHarm(t *testing.T) {
	for want, spoil := range map[string]func(f *fixture, database string){
		"install a newer one": func(f *fixture, _ string) {
			_, err := f.db.Exec(`PRAGMA user_version = 999`)
			f.must(errors.Join(err, f.Close()))
		},
		"arrays but no database": func(f *fixture, database string) { f.must(errors.Join(f.Close(), os.Remove(database))) },
		"cannot be read": func(f *fixture, database string) {
			f.must(errors.Join(f.Close(), os.WriteFile(database, []byte(strings.Repeat("junk", 2000)), 0o600)))
		},
		"another daemon": func(f *fixture, _ string) { t.Cleanup(func() { f.must(f.Close()) }) },
	} {
		f := &fixture{t: t, state: t.TempDir()}
		f.open()
		f.send(scan{key: "k", study: "s", slices: "ab"})
		spoil(f, filepath.Join(f.dir, databaseName))
		before := files(t, f.state)
		if _, err := Open(f.state); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if !maps.Equal(before, files(t, f.state)) {
			t.Errorf("%s: the store was changed", want)
		}
	}
}

func TestOpenClearsWhatACrashLeft(t *testing.T) {
	f := newFixture(t)
	sc := scan{key: "k", study: "s", slices: "ab"}
	row := f.send(sc)
	f.arrive(scan{key: "waiting", study: "s"})
	arrays, incomplete := f.Folders()
	leftovers := []string{filepath.Join(arrays, "unannounced"), filepath.Join(incomplete, "half")}
	f.must(errors.Join(os.Mkdir(leftovers[0], 0o700), os.Mkdir(leftovers[1], 0o700), f.Close()))
	f.open()
	for _, path := range leftovers {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is still there", path)
		}
	}
	f.wantVoxels(f.row(row.ID), sc)
	if waiting := f.row(f.next(Assemble).Series); waiting.State != api.Receiving {
		t.Errorf("the waiting series is %+v", waiting)
	}
}

func TestAuditTrailIsAppendOnly(t *testing.T) {
	f := newFixture(t)
	f.must(f.RecordModels(map[string]string{"general": "digest"}))
	for _, statement := range []string{`DELETE FROM audit`, `UPDATE audit SET user = ''`} {
		if _, err := f.db.Exec(statement); err == nil {
			t.Errorf("%s succeeded", statement)
		}
	}
}

func TestStalledFollowerCatchesUp(t *testing.T) {
	f := newFixture(t)
	erased := f.send(scan{patient: "p", key: "erased", study: "1", slices: "a"})
	events, resume := make(chan api.Event), make(chan bool)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go f.Worklist.Follow(ctx, func(e api.Event) error { //nolint:errcheck // it ends with the context
		events <- e
		<-resume
		return nil
	})
	if e := <-events; !e.Snapshot || len(e.Series) != 1 {
		t.Fatalf("it began with %+v", e)
	}
	f.send(scan{key: "k", study: "2", slices: "ab"})
	f.send(scan{key: "k", study: "2", slices: "abc"})
	_, err := f.Erase(Daemon, erased.ID, api.OneName)
	f.must(err)
	close(resume)
	if e := <-events; e.Snapshot || len(e.Series) != 1 || e.Series[0].Revision != 2 || len(e.Removed) != 1 || e.Removed[0] != erased.ID {
		t.Errorf("it went on with %+v", e)
	}
}

func TestStrayFilesCannotFloodTheWorklist(t *testing.T) {
	f := newFixture(t)
	var readings []Reading
	var ids []watch.ID
	for n := range 600 {
		file := watch.File{Drop: "/drop", Path: fmt.Sprintf("/drop/%d/%d", n%3, n)}
		why := []error{input.Skip("junk"), input.ErrCutShort}[n%2]
		readings = append(readings, Reading{file, []ingest.Entry{ingest.Unread(input.File{Path: input.Path(file.Path)}, why)}})
		ids = append(ids, file.ID())
	}
	f.must(f.Record(readings, 0))
	if n := len(f.Worklist.Rows()); n != 2*(strayRows+3) {
		t.Errorf("there are %d rows", n)
	}
	f.must(f.Lose(ids))
	if n := len(f.Worklist.Rows()); n != 0 {
		t.Errorf("%d rows outlast their files", n)
	}
}

func TestMigrationFindsIncompleteSeries(t *testing.T) {
	f := &fixture{t: t, state: t.TempDir()}
	f.must(os.Mkdir(Dir(f.state), 0o700))
	first, err := schema.ReadFile("schema/1.sql")
	f.must(err)
	db, err := sql.Open("sqlite3", filepath.Join(Dir(f.state), databaseName))
	f.must(err)
	_, err = db.Exec(string(first) + `PRAGMA user_version = 1;
		INSERT INTO series (id, key, study, patient, identity, source, arrived, used, warnings) VALUES
		('a', 'a', '', '', '{}', '', 0, 0, '["incomplete: 1 of the series'' 6 files could not be read in full"]'),
		('b', 'b', '', '', '{}', '', 0, 0, '["slice gaps are uneven"]')`)
	f.must(errors.Join(err, db.Close()))
	f.open()
	defer f.Close()
	if !f.row("a").Incomplete || f.row("b").Incomplete {
		t.Errorf("the rows are %+v", f.Worklist.Rows())
	}
}

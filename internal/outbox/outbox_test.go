package outbox

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"voxroom/internal/api"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatCrashesLeaveIsSweptAndWaitingParcelsStay(t *testing.T) {
	f, seg := Folder(t.TempDir()), func(io.Writer) error { return nil }
	waiting, sent := api.Parcel{Series: "aa", ID: "01"}, api.Parcel{Series: "aa", ID: "02", Sent: time.Now()}
	must(t, errors.Join(f.Put(waiting, seg), f.Put(sent, seg)))
	if f.Put(api.Parcel{Series: "bb", ID: "03"}, func(io.Writer) error { return io.ErrShortWrite }) == nil {
		t.Fatal("a SEG that was not written counts as put")
	}
	for _, name := range []string{".aa-04.dcm123", "notes.json.txt"} {
		must(t, os.WriteFile(filepath.Join(string(f), name), nil, 0o600))
	}
	if all, err := f.Parcels(""); err != nil || len(all) != 2 {
		t.Errorf("the parcels are %v: %v", all, err)
	}
	want := func(files string) {
		t.Helper()
		if names, _ := f.names(); strings.Join(names, " ") != files {
			t.Errorf("the folder has %v, want %s", names, files)
		}
	}
	must(t, f.sweep())
	want(".aa-04.dcm123 aa-01.dcm aa-01.json aa-02.json bb-03.json notes.json.txt")
	names, _ := f.names()
	for _, name := range names {
		must(t, os.Chtimes(filepath.Join(string(f), name), time.Time{}, time.Now().Add(-2*keepRecords)))
	}
	must(t, f.sweep())
	want("aa-01.dcm aa-01.json notes.json.txt")
	must(t, os.WriteFile(filepath.Join(string(f), ".aa-05.dcm9"), nil, 0o600))
	must(t, f.Erase("aa"))
	want("notes.json.txt")
}

package outbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"voxroom/config"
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

func TestABackupBringsBackOnlyWhatTheOutboxHasLost(t *testing.T) {
	f, backup := Folder(t.TempDir()), Folder(t.TempDir()+"/parcels")
	lost, withdrawn := api.Parcel{Series: "aa", ID: "01"}, api.Parcel{Series: "bb", ID: "02"}
	for _, p := range []api.Parcel{lost, withdrawn} {
		must(t, f.Put(p, func(io.Writer) error { return nil }))
	}
	must(t, errors.Join(f.CopyWaiting(backup), f.Erase(lost.Series), f.Withdraw(withdrawn), f.Restore(backup)))

	ctx, stop := context.WithCancel(t.Context())
	stop() // so that it makes one attempt
	f.Deliver(ctx, func() (config.PACS, error) {
		t.Error("a held parcel was tried")
		return config.PACS{}, nil
	})
	if waiting, err := f.Waiting(); err != nil || len(waiting) != 1 || waiting[0].ID != lost.ID || !waiting[0].Held {
		t.Errorf("there wait %+v: %v", waiting, err)
	}
	if left, _ := backup.names(); left != nil {
		t.Errorf("the backup's folder keeps %v, out of an erasure's reach", left)
	}
}

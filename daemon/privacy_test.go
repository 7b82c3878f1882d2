package daemon_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"voxroom/internal/api"
)

func TestPlantedNameStaysOutOfLogsAndMetrics(t *testing.T) {
	long(t)
	s := newSite(t)
	const name = "Zebulon"
	sc := scan{seed: 1, slices: 4, patient: name + "^Planted"}
	s.send(name, sc)
	s.write(name+".nii", append(s.nifti(sc)[:400], name...))
	corrupt := scan{seed: 2, slices: 1, patient: name}.dicom()[0]
	at := strings.Index(string(corrupt), name)
	copy(corrupt[at-4:], "SQ\xff\xff")
	s.write(name+".dcm", corrupt)
	must(t, os.Symlink(name, s.drop+"/"+name+".link"))
	rows := s.start().await(name+":ready:1", name+".nii:failed:0", name+".dcm:failed:0", name+".link:skipped:0")
	s.wantScan(rows[name], sc)
	drawn := s.draw(rows[name], name)
	must(t, s.client.RecordExport(t.Context(), drawn.Series, api.Export{Format: "stl", Structures: []string{drawn.ID}}))
	_, err := s.client.DeleteStructure(t.Context(), drawn.ID, drawn.Version)
	must(t, err)
	s.curl("/v1/structures/"+drawn.ID, "-X", "PUT", "-d", `{"opacity": "`+name+`"}`)
	s.run("import", s.disc(name, scan{seed: 3, slices: 4, patient: name}))
	s.run("retry")
	s.curl("/v1/series/" + name)
	s.curl("/" + name + "%zz")

	outputs := map[string]string{"metrics": s.curl("/metrics"), "status": s.run("status", "--json"), "audit": s.run("audit", "--json")}
	if !strings.Contains(outputs["metrics"], `voxroom_series{state="skipped"} 1`) || !strings.Contains(s.run("list"), name) {
		t.Errorf("the metrics or the list lack the series:\n%s", outputs["metrics"])
	}
	s.stop()
	outputs["log"] = s.log.String()
	for where, output := range outputs {
		if strings.Contains(output, name) {
			t.Errorf("the name is in the %s:\n%s", where, output)
		}
	}
	if !strings.Contains(outputs["log"], rows[name+".nii"].ID) {
		t.Error("the log does not mention the unreadable file by its ID")
	}
}

// newSharedSite returns a site whose daemon has a user of its own, and a way to be other users:
// with no role, as a reader, or also as an admin.
func newSharedSite(t *testing.T) (_ *site, as func(uid uint32, roles int) *syscall.Credential) {
	long(t)
	s := newSite(t)
	if os.Geteuid() != 0 {
		t.Skip("acting as other users needs root")
	}
	// Any two groups that every Debian has will do.
	var groups []uint32
	for _, name := range []string{"users", "staff"} {
		group, err := user.LookupGroup(name)
		must(t, err)
		id, _ := strconv.Atoi(group.Gid)
		groups = append(groups, uint32(id))
	}
	as = func(uid uint32, roles int) *syscall.Credential {
		return &syscall.Credential{Uid: uid, Gid: uid, Groups: groups[:roles]}
	}
	s.configure("[access]\nreaders = 'users'\nadmins = 'staff'")
	must(t, os.Chown(s.dir, 61000, 61000))
	s.prepare = func(cmd *exec.Cmd) { cmd.SysProcAttr.Credential = as(61000, 1) }
	return s, as
}

func TestTwoUsersWithPrivateHomesShareAScan(t *testing.T) {
	s, as := newSharedSite(t)
	ann, bob, stranger := as(61002, 1), as(61003, 1), as(61004, 0)
	run := func(who *syscall.Credential, into any, cmd *exec.Cmd) error {
		cmd.SysProcAttr, cmd.Dir = &syscall.SysProcAttr{Credential: who}, s.dir
		output, err := cmd.Output()
		return errors.Join(err, json.Unmarshal(output, into))
	}
	sc := scan{seed: 1, slices: 4}
	folder := s.disc("ann/scan", sc)
	must(t, errors.Join(os.Chown(s.dir+"/ann", 61002, 61002), os.Chmod(s.dir+"/ann", 0o700)))
	s.start()
	var rows []api.Series
	if run(bob, &rows, s.command("import", "--json", folder)) == nil {
		t.Error("one user imported from another's home")
	}
	must(t, run(ann, &rows, s.command("import", "--json", folder)))
	s.wantScan(rows[0], sc)

	// The author that a request claims counts for nothing.
	work := api.Structure{Work: newWork(rows[0])}
	work.Author, work.Editor = "root", "root"
	save := func(who *syscall.Credential, version, seed int) (api.Structure, error) {
		sent := work
		sent.Version, sent.Mask = version, speckles(rows[0].Dims, seed)
		body, _ := json.Marshal(sent)
		err := run(who, &sent.Work, exec.Command("curl", "-f", "--unix-socket", s.socket, "-X", "PUT", "-d", string(body), "http://voxroom/v1/structures/"+work.ID))
		return sent, err
	}
	_, firstErr := save(ann, 0, 1)
	bobs, bobErr := save(bob, 1, 2)
	anns, annErr := save(ann, 1, 3)
	must(t, errors.Join(firstErr, bobErr, annErr))
	must(t, os.Chmod(s.socket, 0o666))
	if _, err := save(stranger, 2, 4); err == nil {
		t.Error("a stranger saved a structure")
	}
	if bobs.Author != "61002" || bobs.Editor != "61003" || anns.Author != "61002" || anns.ConflictOf != bobs.ID {
		t.Errorf("saved %+v and %+v", bobs.Work, anns.Work)
	}
	s.wantStructure(anns)
	s.wantStructure(bobs)
	if trail := s.run("audit"); !regexp.MustCompile(`(?s)61002 +upload.*61002 +create.*61003 +edit.*61002 +conflict`).MatchString(trail) {
		t.Errorf("the trail is\n%s", trail)
	}
}

func TestGroupsDecideWhoMayDoWhat(t *testing.T) {
	s, as := newSharedSite(t)
	stranger, reader, admin := as(61001, 0), as(61002, 1), as(61003, 2)
	s.send("ct", scan{seed: 1, slices: 4})
	must(t, os.WriteFile(s.drop+"/private.nii", s.nifti(scan{seed: 2, slices: 4}), 0o600))
	must(t, os.Mkdir(s.drop+"/closed", 0o700))
	rows := s.start().await("ct:ready:1", "private.nii:failed:0", "closed:failed:0")
	for _, source := range []string{"private.nii", "closed"} {
		if !strings.Contains(rows[source].Reason, "permission denied") {
			t.Errorf("%s: %q", source, rows[source].Reason)
		}
	}
	must(t, os.Chmod(s.drop+"/private.nii", 0o644))
	must(t, os.Chmod(s.drop+"/closed", 0o755))
	id := s.await("ct:ready:1", "private.nii:ready:1")["ct"].ID

	if info, err := os.Stat(s.socket); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("the socket: %v, %v", info, err)
	}
	may := func(who *syscall.Credential, cmd *exec.Cmd) bool {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: who}
		cmd.Dir = s.dir
		return cmd.Run() == nil
	}
	view := func() *exec.Cmd {
		return exec.Command("curl", "-f", "--unix-socket", s.socket, fmt.Sprintf("http://voxroom/v1/series/%s/revisions/1/volumes/0/voxels", id), "-o", "/dev/null")
	}
	// Even past the socket's mode, a stranger gets nothing.
	must(t, os.Chmod(s.socket, 0o666))
	for i, c := range []struct {
		who     *syscall.Credential
		cmd     *exec.Cmd
		allowed bool
	}{
		{stranger, s.command("list"), false},
		{stranger, view(), false},
		{reader, s.command("list"), true},
		{reader, view(), true},
		{reader, view(), true},
		{reader, s.command("pin", id), true},
		{reader, s.command("pin", "--undo", id), false},
		{reader, s.command("audit"), false},
		{reader, s.command("erase", "--yes", id), false},
		{reader, exec.Command("curl", "-f", "--unix-socket", s.socket, "http://voxroom/v1/backup", "-o", "/dev/null"), false},
		{admin, exec.Command("ls", s.state+"/store"), false},
		{admin, s.command("erase", "--yes", id), true},
	} {
		if may(c.who, c.cmd) != c.allowed {
			t.Errorf("case %d, %v: allowed is not %v", i, c.cmd.Args, c.allowed)
		}
	}
	var trail []api.AuditRecord
	s.runJSON(&trail, "audit", id)
	var acts []string
	for _, record := range trail {
		acts = append(acts, fmt.Sprint(record.UID, " ", record.Action))
	}
	if want := []string{"61000 import", "61002 view", "61002 pin", "61003 erase"}; !slices.Equal(acts, want) {
		t.Errorf("the trail is %q, want %q", acts, want)
	}
}

func TestRequestsHaveLimits(t *testing.T) {
	long(t)
	s := newSite(t)
	s.send("ct", scan{seed: 1, slices: 4})
	series := "/v1/series/" + s.start().await("ct:ready:1")["ct"].ID
	voxels := series + "/revisions/1/volumes/0/voxels"
	for _, c := range [][]string{
		{"206", voxels, "-r", "0-9"},
		{"416", voxels, "-r", "99999-"},
		{"416", voxels, "-r", "0-1,4-5"},
		{"404", series + "/revisions/2/volumes/0"},
		{"404", series + "/revisions/1/volumes/-1/voxels"},
		{"404", "/v1/analyses/..%2F..%2Fvoxroom.db"},
		{"404", "/v1/series/'%20OR%201/prioritise", "-X", "POST"},
		{"405", series, "-X", "DELETE"},
		{"400", "/v1/audit?since=yesterday"},
		{"431", "/v1/status", "-H", "Padding: " + strings.Repeat("x", 40<<10)},
	} {
		if got := s.curl(c[1], c[2:]...); !strings.HasSuffix(got, c[0]) {
			t.Errorf("%s: got %q, want status %s", c[1], got, c[0])
		}
	}

	var hoard []net.Conn
	for range 200 {
		conn, err := net.Dial("unix", s.socket)
		must(t, err)
		hoard = append(hoard, conn)
	}
	if _, err := api.NewClient(s.socket).Status(t.Context()); err == nil {
		t.Error("one user got more than 200 connections")
	}
	for _, conn := range hoard {
		must(t, conn.Close())
	}
	s.eventually("room for a connection", func() bool { return s.command("status").Run() == nil })
}

package daemon_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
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
	s.run("retry")
	s.curl("/v1/series/" + name)
	s.curl("/" + name + "%zz")

	outputs := map[string]string{"metrics": s.curl("/metrics"), "status": s.run("status", "--json"), "audit": s.run("audit", "--json")}
	if !strings.Contains(outputs["metrics"], `voxroom_series{state="ready"} 1`) || !strings.Contains(s.run("list"), name) {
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

func TestGroupsDecideWhoMayDoWhat(t *testing.T) {
	long(t)
	s := newSite(t)
	if os.Geteuid() != 0 {
		t.Skip("acting as other users needs root")
	}
	// Any two groups that every Debian has will do.
	gid := func(name string) uint32 {
		group, err := user.LookupGroup(name)
		must(t, err)
		id, _ := strconv.Atoi(group.Gid)
		return uint32(id)
	}
	readers, admins := gid("users"), gid("staff")
	as := func(uid uint32, groups ...uint32) *syscall.Credential {
		return &syscall.Credential{Uid: uid, Gid: uid, Groups: groups}
	}
	stranger, reader, admin := as(61001), as(61002, readers), as(61003, readers, admins)
	s.configure("[access]\nreaders = 'users'\nadmins = 'staff'")
	must(t, os.Chown(s.dir, 61000, 61000))
	s.prepare = func(cmd *exec.Cmd) { cmd.SysProcAttr.Credential = as(61000, readers) }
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

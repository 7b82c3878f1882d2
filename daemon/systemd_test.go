package daemon_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"voxroom/config"
)

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, " is not installed")
	}
}

func TestTalksToSystemd(t *testing.T) {
	s := newSite(t)
	manager, err := net.ListenPacket("unixgram", s.dir+"/notify")
	must(t, err)
	defer manager.Close()
	must(t, manager.SetDeadline(time.Now().Add(patience)))
	s.prepare = func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "NOTIFY_SOCKET="+s.dir+"/notify", "WATCHDOG_USEC=2000000", "JOURNAL_STREAM=1:1")
	}
	hear := func(want string) {
		for message := make([]byte, 100); ; {
			n, _, err := manager.ReadFrom(message)
			if must(t, err); string(message[:n]) == want {
				return
			}
		}
	}
	s.launch()
	hear("READY=1")
	s.run("status")
	hear("WATCHDOG=1")
	// The daemon would block on a queue of messages that has filled.
	s.signal(syscall.SIGTERM)
	hear("STOPPING=1")
	<-s.exited
	if !strings.Contains(s.log.String(), "<6>msg=serving") {
		t.Error("the log is not in the journal's form")
	}
}

func TestUnitsAreHardened(t *testing.T) {
	need(t, "systemd-analyze")
	for _, unit := range []string{"voxroom.service", "voxroom-storescp@.service", "voxroom-pacs.service"} {
		output, err := exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=20", "../systemd/"+unit).CombinedOutput()
		if err != nil && strings.Contains(string(output), "unrecognized option") {
			t.Skip("this systemd is older than 250")
		} else if err != nil {
			t.Errorf("%s: %v\n%s", unit, err, output)
		}
	}
}

func TestShippedSettingsLoadWithEveryExample(t *testing.T) {
	text, err := os.ReadFile("../systemd/voxroom.toml")
	must(t, err)
	file := filepath.Join(t.TempDir(), "voxroom.toml")
	must(t, os.WriteFile(file, []byte(strings.NewReplacer("\n# ", "\n# ", "\n#", "\n").Replace(string(text))), 0o600))
	if settings, err := config.LoadSettings(file, config.Overrides{}); err != nil || settings.Drops[0].HDF5.Axes != "zyx" {
		t.Errorf("got %+v, %v", settings, err)
	}
}

// ownNetwork puts this thread, and all that it starts, in a network of its own, which ends with the test.
func ownNetwork(t *testing.T) {
	runtime.LockOSThread()
	if unix.Unshare(unix.CLONE_NEWNET) != nil {
		t.Skip("a network of the test's own needs root")
	}
	control, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(control)
	loopback, err := unix.NewIfreq("lo")
	must(t, err)
	loopback.SetUint16(unix.IFF_UP)
	must(t, unix.IoctlIfreq(control, unix.SIOCSIFFLAGS, loopback))
}

func TestScannerSendsByCStore(t *testing.T) {
	long(t)
	need(t, "storescu")
	s := newSite(t)
	ownNetwork(t)
	port, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 11112})
	must(t, err)
	defer port.Close()

	sc := scan{seed: 1, slices: 6, patient: "Planted^Name"}
	s.send("../scanner", sc, 0, 1, 2, 3, 4)
	s.send("../spool/left-by-a-crash", sc, 5)
	files, _ := filepath.Glob(s.dir + "/scanner/*")
	s.start()
	// store plays systemd's part for one association, and returns storescu's error.
	store := func(senders string) error {
		s.write("../senders", []byte(senders))
		scanner := exec.Command("storescu", append([]string{"-aet", "$(touch hit)", "127.0.0.1", "11112"}, files...)...)
		must(t, scanner.Start())
		conn, err := port.AcceptTCP()
		must(t, err)
		socket, err := conn.File()
		must(t, err)
		script, _ := filepath.Abs("../systemd/voxroom-receive")
		receiver := exec.Command(script, s.dir+"/senders", s.dir+"/spool", s.drop)
		receiver.Dir, receiver.Stdin, receiver.Stdout, receiver.Stderr = s.dir, socket, &s.log, &s.log
		receiver.Env = append(os.Environ(), "REMOTE_ADDR=127.0.0.1")
		must(t, receiver.Start())
		socket.Close()
		conn.Close()
		fmt.Fprintln(&s.log, "receiver:", receiver.Wait())
		return scanner.Wait()
	}
	if store("127.0.0.10\n#127.0.0.1\n") == nil {
		t.Error("a sender that is not listed got through")
	}
	must(t, store("10.0.0.1\r\n127.0.0.1\r\n"))

	s.eventually("the whole series", func() bool {
		rows, _ := s.client.List(t.Context())
		if len(rows) != 1 || !rows[0].Viewable || rows[0].Dims[2] != sc.slices {
			return false
		}
		s.wantScan(rows[0], sc)
		return true
	})
	left, _ := filepath.Glob(s.dir + "/spool/*")
	if exists(s.dir+"/hit") || len(left) > 0 || strings.Contains(s.log.String(), "Planted") {
		t.Errorf("the sender's text was run or logged, or the spool holds %v", left)
	}
	tcp, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", s.process.Process.Pid))
	must(t, err)
	const listening = " 0A "
	if n := strings.Count(string(tcp), listening); n != 1 {
		t.Errorf("%d ports are open, and only one is the test's", n)
	}
}

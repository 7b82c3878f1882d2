package api

import (
	"fmt"
	"os"
	"path/filepath"
)

// SystemSocket is where the machine's own daemon listens.
const SystemSocket = "/run/voxroom/voxroom.sock"

// OwnSocket returns where a daemon started by this user listens unless told otherwise.
func OwnSocket() string {
	if socket := os.Getenv("VOXROOM_SOCKET"); socket != "" {
		return socket
	}
	if os.Geteuid() == 0 {
		return SystemSocket
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		return filepath.Join(dir, "voxroom", "voxroom.sock")
	}
	// Not /tmp, where another user could get there first and pose as the daemon.
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "state", "voxroom", "voxroom.sock")
	}
	return fmt.Sprintf("/run/user/%d/voxroom/voxroom.sock", os.Geteuid())
}

// DefaultSocket returns where a client looks for a daemon: $VOXROOM_SOCKET, else this user's own
// daemon, else the machine's.
func DefaultSocket() string {
	own := OwnSocket()
	if _, err := os.Stat(own); err != nil && os.Getenv("VOXROOM_SOCKET") == "" {
		if _, err := os.Stat(filepath.Dir(SystemSocket)); err == nil {
			return SystemSocket
		}
	}
	return own
}

// CheckSocketPath refuses a path that does not fit in struct sockaddr_un.
func CheckSocketPath(path string) error {
	const room = 107
	if len(path) > room {
		return fmt.Errorf("the socket's path %s is longer than Linux's limit of %d bytes; give a shorter or a relative --socket", path, room)
	}
	return nil
}

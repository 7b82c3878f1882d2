package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"voxroom/internal/api"
)

const (
	// maxConnections is for each user, so that one cannot lock the others out.
	maxConnections = 128
	// stallTime is how long a client may leave an answer unread.
	stallTime = time.Minute
)

// Listen opens the socket for the groups' members. It replaces the socket of a daemon that died.
func Listen(path string, groups Groups) (net.Listener, error) {
	if err := api.CheckSocketPath(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket", path)
		}
		if conn, err := net.Dial("unix", path); err == nil {
			return nil, errors.Join(fmt.Errorf("another daemon is listening on %s", path), conn.Close())
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Chown(path, -1, groups.readers), os.Chmod(path, 0o660)); err != nil {
		return nil, errors.Join(fmt.Errorf("giving the socket to the readers' group, which the daemon must be in: %w", err), socket.Close())
	}
	return &listener{UnixListener: socket, groups: groups, open: map[int]int{}}, nil
}

// listener gives connections that know their peer.
type listener struct {
	*net.UnixListener
	groups Groups
	mutex  sync.Mutex
	open   map[int]int // by user
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if peer, err := l.groups.identify(conn); err == nil {
			c := &connection{UnixConn: conn, peer: peer, release: sync.OnceFunc(func() { l.count(peer.UID, -1) })}
			if l.count(peer.UID, 1) <= maxConnections {
				return c, nil
			}
			c.release()
		}
		_ = conn.Close() // nothing was written
	}
}

func (l *listener) count(uid, change int) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.open[uid] += change
	return l.open[uid]
}

type connection struct {
	*net.UnixConn
	peer    peer
	release func()
}

func (c *connection) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(stallTime)); err != nil {
		return 0, err
	}
	return c.UnixConn.Write(p)
}

func (c *connection) Close() error {
	c.release()
	return c.UnixConn.Close()
}

// Package remote lets another program of the same user open a study in a running viewer.
package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"voxroom/viewer"
)

const (
	patience     = 10 * time.Second
	requestBytes = 4096
)

// ErrNoViewer means that no viewer of this user is listening.
var ErrNoViewer = errors.New("no viewer is running")

// Address returns where this user's viewer of a daemon's socket listens on a display. The socket
// is abstract, so a crash leaves no file behind.
func Address(display, socket string) string {
	return fmt.Sprintf("@voxroom-view/%d/%.16x", os.Getuid(), sha256.Sum256([]byte(display+"\x00"+socket)))
}

// Listen answers requests until the context ends. It fails if another viewer has the address.
func Listen(ctx context.Context, address string, ask func(viewer.Request) <-chan error) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			answer(ctx, conn, ask)
		}
	}()
	return nil
}

// answer drops a connection that is not a request. The caller learns of that from its end.
func answer(ctx context.Context, conn *net.UnixConn, ask func(viewer.Request) <-chan error) {
	defer conn.Close()
	var request viewer.Request
	if trust(conn) != nil || json.NewDecoder(io.LimitReader(conn, requestBytes)).Decode(&request) != nil || request == (viewer.Request{}) {
		return
	}
	select {
	case <-ctx.Done():
	case err := <-ask(request):
		var obstacle string
		if err != nil {
			obstacle = err.Error()
		}
		_ = json.NewEncoder(conn).Encode(obstacle)
	}
}

// Send passes a request to the running viewer, and returns why that cannot open it.
func Send(address string, request viewer.Request) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return ErrNoViewer
	}
	defer conn.Close()
	if trust(conn) != nil {
		return ErrNoViewer
	}
	var obstacle string
	if err := errors.Join(json.NewEncoder(conn).Encode(request), json.NewDecoder(conn).Decode(&obstacle)); err != nil {
		return fmt.Errorf("the running viewer does not answer: %w", err)
	}
	if obstacle != "" {
		return errors.New(obstacle)
	}
	return nil
}

// trust starts the clock on a connection if its other end is this user. Abstract sockets have no
// permissions of their own.
func trust(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *syscall.Ucred
	if err := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	}); err != nil {
		return err
	}
	if err != nil || int(peer.Uid) != os.Getuid() {
		return os.ErrPermission
	}
	return conn.SetDeadline(time.Now().Add(patience))
}

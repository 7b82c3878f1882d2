package server

import (
	"cmp"
	"errors"
	"net"
	"os"
	"os/user"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"voxroom/config"
	"voxroom/daemon/store"
)

// role is what a user may do. Each includes those before it.
type role int

const (
	stranger role = iota
	reader
	admin
)

// peer is the user at the other end of a connection, as the kernel names them.
type peer struct {
	store.Actor
	role   role
	groups []uint32
}

func (p peer) in(group int) bool { return group != noGroup && slices.Contains(p.groups, uint32(group)) }

// teaches reports whether the peer's choices of type teach the classifier. The group is looked up
// each time, so that it can change on a reload.
func (p peer) teaches(settings *config.Settings) bool {
	if p.role == admin || settings.Access.Teachers == "" {
		return true
	}
	groups, err := LookUpGroups(settings)
	return err == nil && p.in(groups.teachers)
}

// Groups holds the IDs of the groups that give the roles.
type Groups struct{ readers, admins, teachers int }

// noGroup has no members, and to chown means no change.
const noGroup = -1

// The groups of a machine's own daemon, and the name of its user.
const (
	systemReaders = "voxroom"
	systemAdmins  = "voxroom-admin"
	systemUser    = "voxroom"
)

// LookUpGroups finds the groups that the settings name. Where they name none, a daemon run by root
// or the user voxroom takes the system's, if they exist. Any other daemon is its user's alone.
func LookUpGroups(settings *config.Settings) (Groups, error) {
	account, err := user.Current()
	system := err == nil && (account.Uid == "0" || account.Username == systemUser)
	find := func(key, name, byDefault string) (int, error) {
		group, err := user.LookupGroup(cmp.Or(name, byDefault))
		switch {
		case name == "" && (err != nil || !system):
			return noGroup, nil
		case err != nil:
			return noGroup, settings.Mistake("access."+key, "the group %q cannot be found; create it with groupadd, or name another", name)
		}
		return strconv.Atoi(group.Gid)
	}
	readers, readersErr := find("readers", settings.Access.Readers, systemReaders)
	admins, adminsErr := find("admins", settings.Access.Admins, systemAdmins)
	teachers, teachersErr := find("teachers", settings.Access.Teachers, "")
	return Groups{readers, admins, teachers}, errors.Join(readersErr, adminsErr, teachersErr)
}

func (g Groups) identify(conn *net.UnixConn) (peer, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return peer{}, err
	}
	var credentials *unix.Ucred
	var groups []uint32
	controlErr := raw.Control(func(fd uintptr) {
		if credentials, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			groups = append(peerGroups(fd), credentials.Gid)
		}
	})
	if err := errors.Join(controlErr, err); err != nil {
		return peer{}, err
	}
	p := peer{Actor: store.Actor{UID: int(credentials.Uid)}, groups: groups}
	switch {
	case p.UID == 0 || p.UID == os.Geteuid() || p.in(g.admins):
		p.role = admin
	case p.in(g.readers):
		p.role = reader
	}
	return p, nil
}

// peerGroups returns the supplementary groups that the peer had when it connected.
func peerGroups(fd uintptr) []uint32 {
	const groupSize = 4
	for size := uint32(64 * groupSize); ; {
		groups := make([]uint32, size/groupSize)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		if errno == 0 {
			return groups[:size/groupSize]
		} else if errno != unix.ERANGE { // with which the kernel gives the size that it needs
			return nil
		}
	}
}

// actor names the peer for the audit trail. The look-up may go to a directory server, so it waits
// until there is something to record.
func (p peer) actor() store.Actor {
	p.Name = strconv.Itoa(p.UID)
	if account, err := user.LookupId(p.Name); err == nil {
		p.Name = account.Username
	}
	return p.Actor
}

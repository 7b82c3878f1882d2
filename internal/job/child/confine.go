package child

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Access lists the files and folders that a confined worker may use, besides the system's
// programs and libraries. Paths that do not exist when the worker starts give no access.
type Access struct {
	Read  []string
	Write []string // read, write, create and remove
	// GPU admits NVIDIA's devices and the local sockets that its driver uses.
	GPU bool
}

// Landlock's rights. Its first version knows the thirteen up to MAKE_SYM.
const (
	readRights  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	firstRights = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1
	// fileRights are those that can be given on something other than a folder.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// backgroundNiceness leaves a worker a tenth of a core that something else wants.
const backgroundNiceness = 10

var systemPaths = []string{"/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime", "/proc", "/sys", "/dev/urandom"}

// CanConfine reports whether the kernel has Landlock. Without it, Confine keeps workers off the
// network only.
func CanConfine() bool { return landlockVersion() > 0 }

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// restrictThread gives the calling thread, for good, the priority and confinement of a worker.
// Landlock's Go library restricts every thread of a process, which would include the daemon's.
func restrictThread(command Command, executable string) error {
	if command.Background {
		// The system call gives 20 less the niceness, which may only rise.
		priority, err := unix.Getpriority(unix.PRIO_PROCESS, unix.Gettid())
		if err == nil {
			err = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), max(backgroundNiceness, 20-priority))
		}
		if err != nil {
			return fmt.Errorf("lowering its priority: %w", err)
		}
	}
	if command.Confine == nil {
		return nil
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("confining it: %w", err)
	}
	if err := restrictFiles(command.Confine, executable); err != nil {
		return fmt.Errorf("confining it to its files: %w", err)
	}
	if err := forbidSockets(command.Confine.GPU); err != nil {
		return fmt.Errorf("keeping it off the network: %w", err)
	}
	return nil
}

func restrictFiles(access *Access, executable string) error {
	version := landlockVersion()
	if version == 0 {
		return nil
	}
	handled := uint64(firstRights)
	if version >= 2 {
		handled |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if version >= 3 {
		handled |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))

	read := slices.Concat(access.Read, systemPaths, []string{executable},
		filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), filepath.SplitList(os.Getenv("HDF5_PLUGIN_PATH")))
	write := slices.Concat(access.Write, []string{"/dev/null"})
	if access.GPU {
		devices, _ := filepath.Glob("/dev/nvidia*") // the pattern is sound
		write = append(write, devices...)
	}
	for _, rule := range []struct {
		paths  []string
		rights uint64
	}{
		{read, readRights},
		{write, handled},
		// Workers set their own oom_score_adj, and the GPU's driver names its threads.
		{[]string{"/proc"}, handled & (unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE)},
	} {
		for _, path := range rule.paths {
			if err := allow(ruleset, path, rule.rights); err != nil {
				return err
			}
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // the worker cannot reach it either, and says so if it needs to
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	// EBADFD is a pipe or the like, to which Landlock does not apply.
	if errno != 0 && errno != unix.EBADFD {
		return errno
	}
	return nil
}

// forbidSockets installs a seccomp filter under which no socket can be made. Landlock covers
// only TCP, and a worker must not reach the daemon's own socket either.
func forbidSockets(exceptLocal bool) error {
	const (
		load     = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifAbove  = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		give     = unix.BPF_RET | unix.BPF_K
		x32Calls = 1 << 30
		// Offsets in struct seccomp_data.
		callAt, architectureAt, firstArgumentAt = 0, 4, 16
	)
	family := ^uint32(0)
	if exceptLocal {
		family = unix.AF_UNIX
	}
	// Jumps count the instructions that they skip.
	filter := []unix.SockFilter{
		{Code: load, K: architectureAt},
		{Code: ifEqual, K: auditArchitecture, Jf: 7},
		{Code: load, K: callAt},
		{Code: ifAbove, K: x32Calls, Jt: 5},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 4},
		{Code: ifEqual, K: unix.SYS_SOCKET, Jf: 2},
		{Code: load, K: firstArgumentAt},
		{Code: ifEqual, K: family, Jf: 1},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
		{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	// EINVAL is a kernel built without seccomp.
	if errno != 0 && errno != unix.EINVAL {
		return errno
	}
	return nil
}

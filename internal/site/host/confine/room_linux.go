package confine

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// scopingABI is the first version of Landlock that controls signals and abstract sockets. It came with Linux 6.12.
const scopingABI = 6

// Room is a thread whose children are confined. It lasts as long as the process.
type Room struct {
	calls chan func()
	// cpus belongs to the thread.
	cpus unix.CPUSet
}

// NewRoom makes a room. Where the kernel can see to it, the children of one room cannot signal or trace those of another.
func (e *Enclosure) NewRoom() (*Room, error) {
	r, ready := &Room{calls: make(chan func())}, make(chan error)
	go r.serve(e, ready)
	if err := <-ready; err != nil {
		return nil, fmt.Errorf("confine the tasks: %w", err)
	}
	return r, nil
}

func (r *Room) serve(e *Enclosure, ready chan<- error) {
	// It is never unlocked, so no other goroutine gets the changed thread.
	runtime.LockOSThread()
	if unix.Gettid() == os.Getpid() {
		// The first thread stands for the whole process in /proc. While it is held, the next goroutine gets another.
		next := make(chan error)
		go r.serve(e, next)
		err := <-next
		runtime.UnlockOSThread()
		ready <- err
		return
	}
	err := unix.Unshare(unix.CLONE_FS | unix.CLONE_NEWNS)
	if err == nil {
		err = cmp.Or(e.narrow(), dropRights(), scopeSignals())
	}
	if ready <- err; err == nil {
		for call := range r.calls {
			call()
		}
	}
}

// Start calls fork on the room's thread, in a folder, and on the processors of the caller's thread.
func (r *Room) Start(folder string, fork func() error) error {
	var cpus unix.CPUSet
	_ = unix.SchedGetaffinity(0, &cpus) // It fails past 1,024 processors, where nothing is pinned.
	done := make(chan error, 1)
	r.calls <- func() {
		if cpus != r.cpus && unix.SchedSetaffinity(0, &cpus) == nil {
			r.cpus = cpus
		}
		err := enterFolder(folder)
		if err == nil {
			err = fork()
		}
		done <- err
	}
	return <-done
}

// enterFolder follows no link of /proc. A task could have put one in the folder's place, to a folder that the worker has open.
func enterFolder(path string) error {
	folder, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS})
	if err != nil {
		return err
	}
	defer unix.Close(folder)
	return unix.Fchdir(folder)
}

// narrow takes the worker's own files out of the thread's view, and lets it follow links.
func (e *Enclosure) narrow() error {
	trees := make([]int, len(e.scratch))
	for i, at := range e.scratch {
		var err error
		if trees[i], err = (mount{source: at, kind: writable}).detach(); err != nil {
			return err
		}
		defer unix.Close(trees[i])
	}
	for _, m := range e.mounts {
		var err error
		switch m.kind {
		case native:
			err = change(m.at, unix.AT_RECURSIVE, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		case private:
			err = mountNew("tmpfs", m.at, 0, "mode=755")
			if i := slices.IndexFunc(e.scratch, func(at string) bool { return Within(at, m.at) }); i >= 0 && err == nil {
				err = mount{at: e.scratch[i], folder: true}.attach(trees[i])
			}
			err = cmp.Or(err, change(m.at, 0, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", m.at, err)
		}
	}
	return change("/", unix.AT_RECURSIVE, unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_NOSYMFOLLOW})
}

// dropRights has the thread's children start with no capability, no way to gain one, and none of the session's keys.
func dropRights() error {
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // Some kernels have no keys.
	return cmp.Or(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// SeparatesRooms reports whether the kernel keeps the children of one room from those of another.
func SeparatesRooms() bool {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && abi >= scopingABI
}

// scopeSignals gives the thread a Landlock domain. That has no rules on files, which would forbid the mounts of a container.
func scopeSignals() error {
	if !SeparatesRooms() {
		return nil
	}
	scope := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&scope)), unsafe.Sizeof(scope), 0)
	if errno == 0 {
		defer unix.Close(int(ruleset))
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return os.NewSyscallError("landlock", errno)
	}
	return nil
}

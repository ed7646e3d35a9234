package confine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// nobody is who root is inside, so that its tasks get no capabilities there.
const nobody = 65534

// Isolate has a process start as the first of new namespaces, with the right to call [Enter].
func Isolate(attributes *syscall.SysProcAttr) error {
	attributes.Cloneflags |= unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Geteuid(), nobody), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Getegid(), nobody), HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	return nil
}

// Enter replaces the file system of a process that was started with [Isolate].
//
// Where tasks can write, the process can follow no symbolic link from then on. So no task can lead it to a file of its own.
func Enter(view View) (*Enclosure, error) {
	if os.Getpid() != 1 {
		return nil, errors.New("the process has no namespaces of its own")
	}
	l := view.layout()
	e := &Enclosure{Tmp: view.Tmp, mounts: l.mounts}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(view.Scratch))
	trees := make([]int, len(l.mounts))
	for i, m := range l.mounts {
		var err error
		if trees[i], err = m.detach(); err != nil {
			return nil, fmt.Errorf("mount %s: %w", m.source, err)
		}
		defer unix.Close(trees[i])
		if m.kind == private && m.source == parent {
			e.scratch = append(e.scratch, filepath.Join(m.at, filepath.Base(view.Scratch)))
		}
	}
	if err := changeRoot(); err != nil {
		return nil, fmt.Errorf("mount a new root: %w", err)
	}
	for i, m := range l.mounts {
		if err := cmp.Or(pinWay(m, l.mounts[:i]), m.attach(trees[i])); err != nil {
			return nil, fmt.Errorf("mount %s: %w", m.at, err)
		}
	}
	for path, target := range l.links {
		// This fails where a mount has brought the link along.
		_ = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(target, path))
	}
	err := change("/", 0, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	for _, m := range l.mounts {
		if m.kind == hidden {
			err = cmp.Or(err, change(m.at, 0, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
		}
	}
	// Whatever the job's starter has left open must not reach a task.
	return e, cmp.Or(err, unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC))
}

// changeRoot gives the process an empty root, with processes, terminals and shared memory of its own.
func changeRoot() error {
	const stage = "/tmp"
	if err := cmp.Or(unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""), mountNew("tmpfs", stage, 0, "mode=755")); err != nil {
		return err
	}
	err := cmp.Or(mountNew("proc", stage+"/proc", unix.MS_NODEV|unix.MS_NOEXEC, ""),
		mountNew("devpts", stage+"/dev/pts", unix.MS_NOEXEC, "newinstance,ptmxmode=666"),
		mountNew("tmpfs", stage+"/dev/shm", unix.MS_NODEV|unix.MS_NOSYMFOLLOW, "mode=1777"))
	// Root's tasks would own the kernel's settings. For others /proc stays whole, or no container could mount its own.
	if os.Getuid() == nobody {
		for _, path := range matches([]string{stage + "/proc/sys", stage + "/proc/sysrq-trigger", stage + "/proc/irq", stage + "/proc/bus"}) {
			err = cmp.Or(err, bindOnItself(path), change(path, 0, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
		}
	}
	if err = cmp.Or(err, os.Chdir(stage)); err == nil {
		err = unix.PivotRoot(".", ".")
	}
	if err != nil {
		return err
	}
	return cmp.Or(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

func mountNew(fileSystem, at string, flags uintptr, options string) error {
	if err := os.MkdirAll(at, 0o755); err != nil {
		return err
	}
	return os.NewSyscallError(fileSystem, unix.Mount(fileSystem, at, fileSystem, flags|unix.MS_NOSUID, options))
}

func bindOnItself(path string) error { return unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "") }

func change(path string, flags uint, attributes unix.MountAttr) error {
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, path, flags, &attributes))
}

// detach gives a copy of the source's mounts, with the rights of its kind.
func (m mount) detach() (tree int, err error) {
	source, rights := m.source, uint64(unix.MOUNT_ATTR_NOSUID)
	switch m.kind {
	case readable:
		rights |= unix.MOUNT_ATTR_RDONLY
	case writable, private:
		rights |= unix.MOUNT_ATTR_NOSYMFOLLOW
	case hidden:
		source = os.DevNull
	}
	if tree, err = unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err != nil {
		return 0, os.NewSyscallError("open_tree", err)
	}
	return tree, os.NewSyscallError("mount_setattr", unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: rights}))
}

func (m mount) attach(tree int) error {
	if m.kind == hidden && m.folder {
		return mountNew("tmpfs", m.at, unix.MS_NOSYMFOLLOW, "mode=755")
	}
	_, err := os.Lstat(m.at)
	if errors.Is(err, fs.ErrNotExist) && m.folder {
		err = os.MkdirAll(m.at, 0o755)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(os.MkdirAll(filepath.Dir(m.at), 0o755), os.WriteFile(m.at, nil, 0o400))
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, m.at, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// pinWay makes a mount point of each folder between a writable mount and one that lies in it. A mount point
// cannot be renamed, so no task can move the inner one away, and put files of its own under that path.
func pinWay(m mount, earlier []mount) error {
	var around mount
	for _, other := range earlier {
		if Within(m.at, other.at) {
			around = other
		}
	}
	if around.kind != writable || around.at == m.at {
		return nil
	}
	way := around.at
	for name := range strings.SplitSeq(strings.TrimPrefix(filepath.Dir(m.at), around.at), "/") {
		if way = filepath.Join(way, name); name != "" {
			if err := cmp.Or(os.MkdirAll(way, 0o755), bindOnItself(way)); err != nil {
				return err
			}
		}
	}
	return nil
}

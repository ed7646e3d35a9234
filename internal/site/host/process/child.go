package process

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/units"
)

// Command is what a [Family] starts.
type Command struct {
	// Path is the program's file. If relative, it counts from Folder.
	Path   string
	Args   []string
	Folder string
	// SharesFolder says that others work in Folder too, so a process there need not be this one's.
	SharesFolder bool
	// Environment should set [TaskVariable], by which the family knows the
	// child's descendants once they have left its group.
	Environment []string
	// Files are the descriptors of its stdin, stdout and stderr.
	Files [3]uintptr
	// Launcher says that the program only starts a container, waits for it and ends as that did. Signals go past it.
	Launcher bool
	// Terminal says that stdin is a terminal. The child gets a session of its own, which that terminal controls.
	Terminal bool
	// Room, if set, confines the child.
	Room *confine.Room
	// Watcher, if set, gets samples from [Family.Watch].
	Watcher Watcher
	// Cgroup, if set, is the folder of the cgroup to start it in. If the kernel refuses that, it starts outside.
	Cgroup *os.File
}

// Child is a process that a [Family] started, with all that it forks.
type Child struct {
	family *Family
	pid    int
	// owner tells its descendants from those of other children; see ownerIn.
	owner                  string
	folder                 string
	sharesFolder, launcher bool
	// sequence counts the family's children up to this one.
	sequence int64
	started  time.Time
	// killsBefore is the count of kills for memory that was known at its start.
	killsBefore int64
	watcher     Watcher
	// These belong to [Family.Watch]. told is the processor time that the watcher has heard of.
	nextSample time.Time
	told       time.Duration

	mu sync.Mutex
	// exited is set before the pid is reaped, and so free to be used again.
	exited bool
	// lingering says that it has exited, and that its leftovers are being waited for.
	lingering bool
	// orphanExits has the latest ends of its processes that had outlived their parent.
	orphanExits []orphanExit
	// sampled is the most that its processes were seen to hold together.
	sampled units.Bytes
	// largest is the highest peak of those that have been reaped, and cpu adds up their processor time.
	largest units.Bytes
	cpu     time.Duration
}

// Start starts a child in a process group of its own. Its error is a
// [syscall.Errno]. The same goroutine must then call [Child.Wait].
func (f *Family) Start(command Command) (*Child, error) {
	f.suspension.RLock()
	defer f.suspension.RUnlock()
	// The child is killed when the thread that started it ends.
	runtime.LockOSThread()
	f.sweeping.RLock()
	defer f.sweeping.RUnlock()
	pid, err := command.fork()
	if err != nil && command.Cgroup != nil {
		command.Cgroup = nil
		pid, err = command.fork()
	}
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	now := time.Now()
	child := &Child{family: f, pid: pid, folder: command.Folder, sharesFolder: command.SharesFolder, launcher: command.Launcher, started: now, killsBefore: f.kills.latest.Load(), nextSample: now.Add(firstPeakSample), watcher: command.Watcher}
	child.owner, _ = ownerIn(command.Environment)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.startCount++
	child.sequence, f.children[pid] = f.startCount, child
	select {
	case f.started <- struct{}{}:
	default:
	}
	return child, nil
}

func (c Command) fork() (pid int, err error) {
	attributes := &syscall.ProcAttr{Env: c.Environment, Files: c.Files[:], Sys: intoCgroup(childAttributes(c.Terminal), c.Cgroup)}
	if c.Room == nil {
		attributes.Dir = c.Folder
		return syscall.ForkExec(c.Path, c.Args, attributes)
	}
	err = c.Room.Start(c.Folder, func() (err error) {
		pid, err = syscall.ForkExec(c.Path, c.Args, attributes)
		return err
	})
	return pid, err
}

// Signal sends a signal to the child's group, and reports whether the child, or a leftover
// that is waited for, was still running. It is safe for concurrent use.
func (c *Child) Signal(signal syscall.Signal) bool {
	// A launcher would pass it on, so that it came twice, and its helpers would unmount the image.
	if c.launcher && signal != syscall.SIGKILL && c.signalContained(signal) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.exited || !c.lingering && hasExited(c.pid) {
		return false
	}
	// Either can fail only for a process that has changed its user.
	_ = syscall.Kill(-c.pid, signal)
	if group, _ := syscall.Getpgid(c.pid); group != c.pid {
		_ = syscall.Kill(c.pid, signal)
	}
	return true
}

// Exited reports whether Wait would find the child ended.
func (c *Child) Exited() bool { return hasExited(c.pid) }

// ExitSignal gives a descriptor that becomes readable when the child exits, if the system has such. The caller closes it.
func (c *Child) ExitSignal() (descriptor int, _ error) { return exitSignal(c.pid) }

// Wait waits for the child to exit, then kills whatever it leaves behind.
func (c *Child) Wait() Exit {
	awaitExit(c.pid)
	runtime.UnlockOSThread()
	c.mu.Lock()
	c.exited = true
	c.mu.Unlock()
	// Until it is reaped, its pid can name no other group.
	_ = syscall.Kill(-c.pid, syscall.SIGKILL)
	status, usage := c.reap()
	c.account(&usage)
	c.family.sweep(c)
	exit := c.usage()
	exit.WaitStatus, exit.KilledForMemory = status, diedOfKill(status) && c.family.kills.refresh() > c.killsBefore
	return exit
}

func (c *Child) reap() (status syscall.WaitStatus, usage syscall.Rusage) {
	f := c.family
	f.sweeping.RLock()
	defer f.sweeping.RUnlock()
	f.mu.Lock()
	delete(f.children, c.pid)
	f.mu.Unlock()
	_, _ = syscall.Wait4(c.pid, &status, 0, &usage) // It has exited, so this cannot block or fail.
	return status, usage
}

package process

import (
	"slices"
	"syscall"
	"time"
)

// Look is the living processes of a child at one moment.
type Look struct {
	child   *Child
	members []member
	// Writing holds the paths of the files that they have open for writing, without links.
	Writing []string
	// Activity changes whenever one of them runs, starts or ends.
	Activity int64
}

type member struct {
	descendant
	signals
}

// signals is how a process takes signals. Bit 0 stands for signal 1.
type signals struct{ caught, ignored uint64 }

func (s signals) catches(signal syscall.Signal) bool { return s.caught>>(signal-1)&1 != 0 }
func (s signals) ignores(signal syscall.Signal) bool { return s.ignored>>(signal-1)&1 != 0 }

// Look lists the child and what it has forked, or of a launcher only what is in its container. On macOS none of them seems to write a file.
func (c *Child) Look() Look {
	look := Look{child: c}
	for _, found := range c.members(childrenByParent()) {
		if c.launcher && !c.contains(found.pid) {
			continue
		}
		if handling, switches, alive := signalsOf(found.pid); alive {
			state := describeLeftover(found.pid)
			look.members, look.Writing = append(look.members, member{found, handling}), append(look.Writing, state.Writing...)
			look.Activity += int64(found.pid) + switches + int64(state.CPU)
		}
	}
	return look
}

// Empty reports whether no process is left.
func (l Look) Empty() bool { return len(l.members) == 0 }

// Catches reports whether some process has a handler for a signal.
func (l Look) Catches(signal syscall.Signal) bool {
	return slices.ContainsFunc(l.members, func(m member) bool { return m.catches(signal) })
}

// below reports whether one process descends from another.
func (l Look) below(m member, ancestor int) bool {
	for m.parent != ancestor {
		at := slices.IndexFunc(l.members, func(other member) bool { return other.pid == m.parent })
		if at < 0 {
			return false
		}
		m = l.members[at]
	}
	return true
}

// Notice is a signal on its way through a child's processes.
//
// A signal to the whole group would kill a wrapper shell, and helpers such as the tee of a pipeline, before the
// program has acted on it. So it goes only to the listeners. A process above them that would die of it is held
// until they have ended, and gets it then. That also keeps a script from going on to its next line.
type Notice struct {
	look      Look
	signal    syscall.Signal
	listeners []member
	held      []member
}

// Notify sends a signal to the processes that catch it. If none does, it goes to those that have no child and
// do not ignore it: they may be waiting for it without a handler. It gives nil if there are none of those either.
func (l Look) Notify(signal syscall.Signal) *Notice {
	n, caught := &Notice{look: l, signal: signal}, l.Catches(signal)
	for _, m := range l.members {
		isLeaf := !slices.ContainsFunc(l.members, func(other member) bool { return other.parent == m.pid })
		if m.catches(signal) || !caught && isLeaf && !m.ignores(signal) {
			n.listeners = append(n.listeners, m)
		}
	}
	if n.listeners == nil {
		return nil
	}
	l.child.mu.Lock()
	l.child.lingering = true
	l.child.mu.Unlock()
	for _, m := range l.members {
		if !m.catches(signal) && slices.ContainsFunc(n.listeners, func(listener member) bool { return l.below(listener, m.pid) }) {
			m.signal(syscall.SIGSTOP)
			n.held = append(n.held, m)
		}
	}
	for _, listener := range n.listeners {
		listener.signal(signal)
	}
	return n
}

// Pending reports whether a listener still runs. It passes the signal on to the held processes that have none left below them.
func (n *Notice) Pending() bool {
	running := slices.DeleteFunc(slices.Clone(n.listeners), func(m member) bool {
		_, _, alive := signalsOf(m.pid)
		return !alive
	})
	n.held = slices.DeleteFunc(n.held, func(m member) bool {
		if slices.ContainsFunc(running, func(listener member) bool { return n.look.below(listener, m.pid) }) {
			return false
		}
		if m.ignores(n.signal) {
			m.signal(syscall.SIGKILL)
		}
		m.signal(n.signal)
		m.signal(syscall.SIGCONT)
		return true
	})
	return len(running) > 0
}

// orphanExit is how an adopted process ended.
type orphanExit struct {
	pid    int
	status syscall.WaitStatus
	at     time.Time
}

func (c *Child) noteOrphanExit(pid int, status syscall.WaitStatus) {
	const remembered = 1024
	c.mu.Lock()
	defer c.mu.Unlock()
	c.orphanExits = append(c.orphanExits[max(len(c.orphanExits)-remembered, 0):], orphanExit{pid, status, time.Now()})
}

// Exits tells how the listeners ended, except those whose own parent has waited for them. It
// takes the exit of the child, and so is called after [Child.Wait].
func (n *Notice) Exits(ofChild syscall.WaitStatus) []syscall.WaitStatus {
	c := n.look.child
	listened := func(pid int) bool {
		return slices.ContainsFunc(n.listeners, func(m member) bool { return m.pid == pid })
	}
	statuses := c.exitsOf(func(exit orphanExit) bool { return listened(exit.pid) })
	launched := c.launcher && slices.ContainsFunc(n.listeners, func(m member) bool { return m.parent == c.pid })
	if listened(c.pid) || launched {
		statuses = append(statuses, ofChild)
	}
	return statuses
}

// OrphanExits tells how those of the child's processes ended, since some moment, that had outlived their parent.
// It leaves out the ones that were killed. Call it after [Child.Wait].
func (c *Child) OrphanExits(since time.Time) []syscall.WaitStatus {
	return c.exitsOf(func(exit orphanExit) bool { return exit.at.After(since) && !diedOfKill(exit.status) })
}

func (c *Child) exitsOf(picked func(orphanExit) bool) (statuses []syscall.WaitStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, exit := range c.orphanExits {
		if picked(exit) {
			statuses = append(statuses, exit.status)
		}
	}
	return statuses
}

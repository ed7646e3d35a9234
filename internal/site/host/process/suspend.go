package process

import (
	"os"
	"slices"
	"syscall"
)

// Suspend stops every descendant, whatever its group or session, and makes
// [Family.Start] wait. It must be followed by [Family.Resume] before it is called again.
func (f *Family) Suspend() {
	f.suspension.Lock()
	stopped := map[int]bool{}
	// One look can miss a process that forks and exits meanwhile, so it takes two.
	for quietLooks := 0; quietLooks < 2; quietLooks++ {
		for _, member := range descendants() {
			if !stopped[member.pid] && member.signal(syscall.SIGSTOP) {
				stopped[member.pid], quietLooks = true, -1
			}
		}
	}
}

// Resume continues every descendant. Children go first, so that no shell sees one stopped.
func (f *Family) Resume() {
	for _, member := range slices.Backward(descendants()) {
		member.signal(syscall.SIGCONT)
	}
	f.suspension.Unlock()
}

type descendant struct{ pid, parent int }

// descendants lists the processes below this one, each after its parent.
func descendants() []descendant {
	return withDescendants([]descendant{{pid: os.Getpid()}}, childrenByParent())[1:]
}

func withDescendants(found []descendant, children map[int][]int) []descendant {
	for i := 0; i < len(found); i++ {
		for _, pid := range children[found[i].pid] {
			found = append(found, descendant{pid, found[i].pid})
		}
	}
	return found
}

// signal reports whether it was sent. It is not if the pid has passed to a stranger.
func (d descendant) signal(signal syscall.Signal) bool {
	return signalIf(d.pid, signal, func(pid int) bool {
		parent := parentOf(pid)
		return parent == d.parent || parent == os.Getpid()
	})
}

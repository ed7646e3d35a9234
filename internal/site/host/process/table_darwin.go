package process

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

// ownProcesses lists this user's processes, other than the caller.
func ownProcesses() ([]int, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	var pids []int
	for _, entry := range table {
		if pid := int(entry.Proc.P_pid); pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}

// orphans lists nothing: macOS lets no process adopt another.
func orphans() []int { return nil }

// With no orphans there are no leftovers to describe.
func describeLeftover(int) Leftover { return Leftover{} }
func workingFolderOf(int) string    { return "" }

// childrenByParent gives the tree of this user's processes.
func childrenByParent() map[int][]int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	children := map[int][]int{}
	for _, entry := range table {
		parent := int(entry.Eproc.Ppid)
		children[parent] = append(children[parent], int(entry.Proc.P_pid))
	}
	return children
}

// ownTree has at least the processes below this one.
func ownTree() map[int][]int { return childrenByParent() }

// parentOf gives zero for a process that is gone.
func parentOf(pid int) int {
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(entry.Eproc.Ppid)
}

// environmentOf gives the variables that a process started with. macOS puts its
// arguments in the same list, so one that reads as a variable counts as one.
func environmentOf(pid int) []string {
	content, _ := unix.SysctlRaw("kern.procargs2", pid)
	return strings.Split(string(content), "\x00")
}

// maxrssUnit is what getrusage counts memory in.
const maxrssUnit units.Bytes = 1

// memoryShareOf gives zero: macOS has no sysctl for another process's memory.
func memoryShareOf(int) units.Bytes { return 0 }

// signalIf signals a process if it is still the one meant. With no pidfd, its pid
// could be used again between the check and the signal.
func signalIf(pid int, signal unix.Signal, meant func(pid int) bool) (sent bool) {
	return meant(pid) && unix.Kill(pid, signal) == nil
}

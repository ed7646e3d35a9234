package process

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

// allProcesses lists the host's processes.
func allProcesses() ([]int, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	return pidsAmong(names), nil
}

func pidsAmong(words []string) []int {
	var pids []int
	for _, word := range words {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// ownProcesses lists this user's processes, other than the caller.
func ownProcesses() ([]int, error) {
	pids, err := allProcesses()
	self, user := os.Getpid(), os.Geteuid()
	return slices.DeleteFunc(pids, func(pid int) bool {
		var folder unix.Stat_t
		return pid == self || unix.Stat(procPath(pid, ""), &folder) != nil || int(folder.Uid) != user
	}), err
}

// firstThreadsChildren gives the path of the file that lists the children of the caller's first thread.
func firstThreadsChildren() string {
	self := os.Getpid()
	return procPath(self, "task/"+strconv.Itoa(self)+"/children")
}

// openedChildren keeps that file open. It is read after every task, and to find it in /proc costs many times as much as to read it.
var openedChildren = sync.OnceValues(func() (int, error) {
	return unix.Open(firstThreadsChildren(), unix.O_RDONLY|unix.O_CLOEXEC, 0)
})

// orphans lists the processes that the caller has adopted, and maybe some of its
// own children. The kernel gives orphans to the first thread.
func orphans() []int {
	if descriptor, err := openedChildren(); err == nil {
		// Only a list that fits in one read is taken from here, as other goroutines move the kernel's place in the file.
		var buffer [256]byte
		if length, err := unix.Pread(descriptor, buffer[:], 0); err == nil && length < len(buffer) {
			return pidsAmong(strings.Fields(string(buffer[:length])))
		}
	}
	if content, err := os.ReadFile(firstThreadsChildren()); err == nil {
		return pidsAmong(strings.Fields(string(content)))
	}
	// A kernel may be built without that file.
	return childrenByParent()[os.Getpid()]
}

// childrenByParent gives the host's tree of processes.
func childrenByParent() map[int][]int {
	pids, _ := allProcesses()
	children := map[int][]int{}
	for _, pid := range pids {
		parent := parentOf(pid)
		children[parent] = append(children[parent], pid)
	}
	return children
}

// ownTree has at least the processes below this one. Its cost does not grow with the host's other processes,
// but it may miss one whose sibling ends meanwhile. So it is for samples, and not for signals.
func ownTree() map[int][]int {
	self := os.Getpid()
	if _, err := os.Stat(firstThreadsChildren()); err != nil {
		return childrenByParent()
	}
	tree := map[int][]int{}
	for queue := []int{self}; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if _, seen := tree[pid]; !seen {
			tree[pid] = childrenOf(pid)
			queue = append(queue, tree[pid]...)
		}
	}
	return tree
}

// childrenOf lists the children of all the threads of a process.
func childrenOf(pid int) (children []int) {
	threads, _ := os.ReadDir(procPath(pid, "task"))
	for _, thread := range threads {
		content, _ := os.ReadFile(procPath(pid, "task/"+thread.Name()+"/children"))
		children = append(children, pidsAmong(strings.Fields(string(content)))...)
	}
	// The children of a thread that ends pass to another, and may be listed twice.
	slices.Sort(children)
	return slices.Compact(children)
}

// parentOf gives zero for a process that is gone.
func parentOf(pid int) int { return statusOf(pid).parent }

// environmentOf gives the variables that a process started with, and none for
// one that has ended.
func environmentOf(pid int) []string {
	content, err := os.ReadFile(procPath(pid, "environ"))
	if err == nil && len(content) == 0 {
		// It reads as empty in the middle of an exec, as just after a start.
		for patience := 1000; patience > 0 && statusOf(pid).loading; patience-- {
			time.Sleep(time.Millisecond)
		}
		content, _ = os.ReadFile(procPath(pid, "environ"))
	}
	return strings.Split(string(content), "\x00")
}

// maxrssUnit is what getrusage counts memory in.
const maxrssUnit = units.KiB

// memoryShareOf gives a process's resident memory, with each page divided among those that share it.
func memoryShareOf(pid int) units.Bytes {
	content, _ := os.ReadFile(procPath(pid, "smaps_rollup"))
	share, _ := numberAfter("Pss:", content)
	return units.Bytes(share) * units.KiB
}

// status is a part of /proc/PID/stat. It is zero for a process that is gone.
type status struct {
	name            string
	parent, session int
	// alive is false for a zombie too.
	alive bool
	// running says that it has a processor, or waits for one. processor is the last that it had.
	running   bool
	processor int
	// cpu includes the time of the children that it has waited for.
	cpu      time.Duration
	resident units.Bytes
	// loading says that it has memory but no code yet: an exec is under way.
	loading bool
}

// tick is USER_HZ, in which /proc counts time.
const tick = 10 * time.Millisecond

func statusOf(pid int) status { return statusAt(procPath(pid, "stat")) }

func statusAt(path string) status {
	// The numbers of the fields in proc(5), where the state is the third.
	const state, parent, session, firstTime, memorySize, pages, codeStart, processor = 3, 4, 6, 14, 23, 24, 26, 39
	content, _ := os.ReadFile(path)
	nameEnd := bytes.LastIndexByte(content, ')')
	fields := strings.Fields(string(content[nameEnd+1:]))
	if len(fields) <= processor-state {
		return status{}
	}
	field := func(number int) int {
		value, _ := strconv.Atoi(fields[number-state])
		return value
	}
	return status{
		name:      string(content[bytes.IndexByte(content, '(')+1 : nameEnd]),
		parent:    field(parent),
		session:   field(session),
		alive:     fields[0] != "Z" && fields[0] != "X",
		cpu:       tick * time.Duration(field(firstTime)+field(firstTime+1)+field(firstTime+2)+field(firstTime+3)),
		running:   fields[0] == "R",
		processor: field(processor),
		resident:  units.Bytes(field(pages)) * units.Bytes(os.Getpagesize()),
		loading:   field(memorySize) != 0 && field(codeStart) == 0,
	}
}

func describeLeftover(pid int) Leftover {
	status := statusOf(pid)
	ownSession, _ := unix.Getsid(0)
	leftover := Leftover{Name: status.name, Detached: status.session != ownSession, CPU: status.cpu}
	descriptors, _ := os.ReadDir(procPath(pid, "fd"))
	for _, descriptor := range descriptors {
		// The link's own mode tells how the file was opened.
		if link, err := descriptor.Info(); err == nil && link.Mode()&0o200 != 0 {
			path, _ := os.Readlink(procPath(pid, "fd/"+descriptor.Name()))
			leftover.Writing = append(leftover.Writing, path)
		}
	}
	return leftover
}

// workingFolderOf gives nothing for a process that is gone.
func workingFolderOf(pid int) string {
	folder, _ := os.Readlink(procPath(pid, "cwd"))
	return folder
}

// signalIf signals a process if it is still the one meant. The pidfd pins it while
// that is checked; kernels before 5.3 have none, and os.Process then uses the pid.
func signalIf(pid int, signal unix.Signal, meant func(pid int) bool) (sent bool) {
	pinned, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer pinned.Release()
	return meant(pid) && pinned.Signal(signal) == nil
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

package process

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

// clocksOf adds up the processor time of some processes, to the nanosecond.
func clocksOf(pids []int) (sum time.Duration) {
	// This is how clock_getcpuclockid(3) names the clock of a process.
	const schedulerClock = 2
	for _, pid := range pids {
		var clock unix.Timespec
		if unix.ClockGettime(int32(^pid<<3|schedulerClock), &clock) == nil {
			sum += time.Duration(clock.Nano())
		}
	}
	return sum
}

// useOf gives a process's processor time, with that of the children it has waited for, and its resident memory.
func useOf(pid int) (time.Duration, units.Bytes) {
	status := statusOf(pid)
	return status.cpu, status.resident
}

// heldMemoryOf gives a process's share of the memory that no file backs.
func heldMemoryOf(d descendant) units.Bytes {
	// Between a vfork and its exec, a child shows all of its parent's memory as its own.
	const compareMemory = 1
	if order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(d.pid), uintptr(d.parent), compareMemory, 0, 0, 0); errno == 0 && order == 0 {
		return 0
	}
	// The first is closed for a process that forbids tracing, and lacks these figures before Linux 5.3.
	for _, source := range [...]struct{ file, private, shared string }{{"smaps_rollup", "Pss_Anon:", "Pss_Shmem:"}, {"status", "RssAnon:", "RssShmem:"}} {
		content, _ := os.ReadFile(procPath(d.pid, source.file))
		if private, found := numberAfter(source.private, content); found {
			shared, _ := numberAfter(source.shared, content)
			return units.Bytes(private+shared) * units.KiB
		}
	}
	return 0
}

// Pin keeps every thread of the processes on some processors.
func (s Sample) Pin(cpus []int) {
	for _, member := range s.members {
		pinProcess(member.pid, cpus)
	}
}

// Pin keeps a child that has just been started on some processors.
func (c *Child) Pin(cpus []int) { pinProcess(c.pid, cpus) }

func pinProcess(pid int, cpus []int) {
	var set unix.CPUSet
	for _, id := range cpus {
		set.Set(id)
	}
	threads, _ := os.ReadDir(procPath(pid, "task"))
	for _, thread := range threads {
		for _, id := range pidsAmong([]string{thread.Name()}) {
			_ = unix.SchedSetaffinity(id, &set) // It may have ended.
		}
	}
}

// RemovedFiles lists the files below a folder that have been removed, and that the processes still hold open.
// The folder's path must have no links.
func (s Sample) RemovedFiles(folder string) (files []fs.FileInfo) {
	for _, member := range s.members {
		descriptors, _ := os.ReadDir(procPath(member.pid, "fd"))
		for _, descriptor := range descriptors {
			link := procPath(member.pid, "fd/"+descriptor.Name())
			if path, _ := os.Readlink(link); strings.HasPrefix(path, folder+"/") && strings.HasSuffix(path, " (deleted)") {
				if info, err := os.Stat(link); err == nil {
					files = append(files, info)
				}
			}
		}
	}
	return files
}

// intoCgroup has a child start in the cgroup of a folder, unless that is nil.
func intoCgroup(attributes *syscall.SysProcAttr, folder *os.File) *syscall.SysProcAttr {
	if folder != nil {
		attributes.UseCgroupFD, attributes.CgroupFD = true, int(folder.Fd())
	}
	return attributes
}

func exitSignal(pid int) (int, error) { return unix.PidfdOpen(pid, 0) }

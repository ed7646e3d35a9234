package process

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

// shortestWindow holds enough of the kernel's ticks to tell a busy core from an idle one.
const shortestWindow = 15 * tick

// Meter measures what [Others] use. It does not go by the load average, which counts our own
// tasks, and goes on doing so for minutes after they have ended. It is not safe for concurrent use.
type Meter struct {
	// CPUs are the processors that count.
	CPUs []int
	// last is nil while the host is idle.
	last *reading
	// memory is what others held when so much was available.
	memory, available units.Bytes
}

// reading is the processor time that had been used at one moment.
type reading struct {
	at time.Time
	// byProcess covers the processes that can be seen.
	byProcess map[int]time.Duration
	// notNice is the time in user mode at a nice value of zero or less, less the caller's. It has no part of a
	// lease that gives way, and it covers the processes that are hidden, or too short to be seen.
	notNice time.Duration
}

// Measure gives the memory in use now, and the cores since the last call. On an idle
// host it returns at once. On one that has just been found busy, it watches for a moment.
func (m *Meter) Measure(ctx context.Context) Others {
	others := Others{Memory: m.othersMemory()}
	if !othersRun() {
		m.last = nil
		return others
	}
	if m.last == nil {
		m.last = m.read()
	}
	select {
	case <-time.After(time.Until(m.last.at.Add(shortestWindow))):
	case <-ctx.Done():
		return others
	}
	now := m.read()
	others.Cores, m.last = m.coresBetween(m.last, now), now
	return others
}

func (m *Meter) coresBetween(first, last *reading) float64 {
	var seen time.Duration
	for pid, cpu := range last.byProcess {
		if used := cpu - first.byProcess[pid]; used > tick/2 && m.ranHere(pid) && !ofLease(pid) {
			seen += used
		}
	}
	// Each figure misses some of the use, and neither has any of ours.
	return float64(max(seen, last.notNice-first.notNice)) / float64(last.at.Sub(first.at))
}

func (m *Meter) ranHere(pid int) bool {
	status := statusOf(pid)
	return status.alive && slices.Contains(m.CPUs, status.processor)
}

func (m *Meter) read() *reading {
	r := &reading{at: time.Now(), byProcess: map[int]time.Duration{}}
	content, _ := os.ReadFile("/proc/stat")
	for line := range strings.Lines(string(content)) {
		name, times, _ := strings.Cut(line, " ")
		if cpu, err := strconv.Atoi(strings.TrimPrefix(name, "cpu")); err == nil && slices.Contains(m.CPUs, cpu) {
			user, _, _ := strings.Cut(times, " ")
			ticks, _ := strconv.Atoi(user)
			r.notNice += time.Duration(ticks) * tick
		}
	}
	var own unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &own) // It cannot fail for the caller.
	r.notNice -= time.Duration(own.Utime.Nano())
	pids, _ := allProcesses()
	for _, pid := range pids {
		if pid != os.Getpid() {
			r.byProcess[pid] = clocksOf([]int{pid})
		}
	}
	return r
}

// othersRun reports whether threads of other processes want a processor. The count
// for the host and our own are not of one instant, so it goes by most of a few looks.
func othersRun() bool {
	const looks = 3
	busy := 0
	for range looks {
		content, _ := os.ReadFile("/proc/stat")
		running, _ := numberAfter("procs_running", content)
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			if statusAt("/proc/self/task/" + thread.Name() + "/stat").running {
				running--
			}
		}
		if running > 0 {
			busy++
		}
	}
	return busy > looks/2
}

// othersMemory leaves out the caches that the kernel can free.
func (m *Meter) othersMemory() units.Bytes {
	content, _ := os.ReadFile("/proc/meminfo")
	total, _ := numberAfter("MemTotal:", content)
	available, _ := numberAfter("MemAvailable:", content)
	// The system itself takes some of every machine, and that is not worth a look at each process.
	if available == 0 || available > total*3/4 {
		m.available = 0
		return 0
	}
	// Nor is a small change.
	const smallShare = 50
	if now := units.Bytes(available) * units.KiB; max(now-m.available, m.available-now) > units.Bytes(total/smallShare)*units.KiB || m.available == 0 {
		m.memory, m.available = memoryOutsideLeases(total, available), now
	}
	return m.memory
}

// memoryOutsideLeases takes the host's figures in KiB.
func memoryOutsideLeases(total, available int64) units.Bytes {
	used := units.Bytes(total-available) * units.KiB
	pids, _ := ownProcesses()
	for _, pid := range append(slices.DeleteFunc(pids, func(pid int) bool { return !ofLease(pid) }), os.Getpid()) {
		used -= statusOf(pid).resident
	}
	if used < units.Bytes(total/4)*units.KiB {
		return 0
	}
	return used
}

// ofLease reports whether a process belongs to any lease of this user.
func ofLease(pid int) bool {
	if markOf(pid) >= leastMark {
		return true
	}
	_, tagged := Lookup(environmentOf(pid), LeaseVariable)
	return tagged
}

// NiceSession gives a nice value to the session of a process. Where Linux groups processes by
// session, as on most desktops, a process's own value counts only within its session.
func NiceSession(pid, nice int) {
	// The kernel takes ten such changes a second from all the host's users together.
	for range 100 {
		if err := os.WriteFile(procPath(pid, "autogroup"), []byte(strconv.Itoa(nice)), 0); !errors.Is(err, unix.EAGAIN) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

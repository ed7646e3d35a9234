package process

import (
	"context"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const (
	// Looks are quickLook apart while some child works, and slowLook while all sleep.
	quickLook, slowLook = 250 * time.Millisecond, time.Second
	// working is the processor time between two looks from which children count as working.
	working = 5 * time.Millisecond
	// lookShare keeps the looks at very many processes to this fraction of the time.
	lookShare = 20
	// The peak of memory is sampled less often as a child ages, between these bounds.
	firstPeakSample, longestPeakPause = 500 * time.Millisecond, 30 * time.Second
)

// Watcher is told what its children use, all together. It is not while none of the family's processes runs.
type Watcher interface {
	// Notice must not wait for long: the other watchers come after it.
	Notice(Sample)
}

// Sample is some children's processes at one moment.
type Sample struct {
	// CPU is the processor time that they have used since the last sample. It was read between From and To.
	CPU      time.Duration
	From, To time.Time

	members []descendant
	// resident counts shared pages and those of files too, so it bounds their memory.
	resident units.Bytes
}

// MemoryOver gives the memory that the processes hold, if that is more than a limit, and otherwise zero.
// Shared pages count once. Those of files, which the kernel can take back, do not count.
func (s Sample) MemoryOver(limit units.Bytes) units.Bytes {
	held := s.resident
	// A process that ends during one count passes its pages to others, which then count twice.
	for range 2 {
		if held <= limit {
			return 0
		}
		held = 0
		for _, member := range s.members {
			held += heldMemoryOf(member)
		}
	}
	if held <= limit {
		return 0
	}
	return held
}

// Kill kills the processes.
func (s Sample) Kill() {
	for _, member := range s.members {
		member.signal(syscall.SIGKILL)
	}
}

// watchState belongs to [Family.Watch].
type watchState struct {
	// pids has the processes of the latest sample, and clocks their processor time just after it.
	pids   []int
	clocks time.Duration
	// settled says that two samples in a row found the same clocks, so no fork can have been missed.
	settled    bool
	startCount int64
}

// Watch follows the children until ctx ends: it reaps orphans, samples the peak of memory, and tells the watchers.
// Without it, only a child's largest process counts for its peak.
func (f *Family) Watch(ctx context.Context) {
	var state watchState
	for alarm, slow := time.NewTimer(quickLook), false; ; {
		var started <-chan struct{}
		if slow {
			started = f.started
		}
		select {
		case <-ctx.Done():
			return
		case <-started:
			slow = false
			alarm.Reset(quickLook)
		case <-alarm.C:
			began := time.Now()
			pause := slowLook
			if slow = !f.look(&state); !slow {
				pause = min(max(quickLook, lookShare*time.Since(began)), slowLook)
			}
			alarm.Reset(pause)
		}
	}
}

// look reports whether any child works. Processes that have not run cannot have changed, so then it reads only their clocks.
func (f *Family) look(state *watchState) bool {
	f.mu.Lock()
	startCount := f.startCount
	f.mu.Unlock()
	before := *state
	if before.settled && startCount == before.startCount && clocksOf(before.pids) == before.clocks {
		return false
	}
	f.kills.refresh()
	f.Sweep()
	pids := f.sample(time.Now())
	*state = watchState{pids: pids, clocks: clocksOf(pids), startCount: startCount}
	state.settled = startCount == before.startCount && state.clocks == before.clocks
	return startCount != before.startCount || (state.clocks-before.clocks).Abs() > working
}

// sample measures all the children, and gives their processes.
func (f *Family) sample(now time.Time) (pids []int) {
	tree, samples := ownTree(), map[Watcher]Sample{}
	for c, roots := range f.roots(tree[os.Getpid()]) {
		members := withDescendants(roots, tree)
		for _, member := range members {
			pids = append(pids, member.pid)
		}
		c.samplePeak(now, members)
		if c.watcher != nil {
			samples[c.watcher] = c.addTo(samples[c.watcher], members)
		}
	}
	for watcher, sample := range samples {
		sample.From, sample.To = now, time.Now()
		watcher.Notice(sample)
	}
	return pids
}

// roots shares this process's own children and orphans among the family's children.
func (f *Family) roots(pids []int) map[*Child][]descendant {
	f.sweeping.RLock()
	defer f.sweeping.RUnlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	roots := map[*Child][]descendant{}
	for _, pid := range pids {
		c := f.children[pid]
		if o := f.adopted[pid]; c == nil && o != nil && o.killed.IsZero() {
			c = f.answersFor(o)
		}
		if c != nil {
			roots[c] = append(roots[c], descendant{pid, os.Getpid()})
		}
	}
	return roots
}

// answersFor gives the running child that an orphan counts for. If the orphan does not tell, that is the last to start before it was seen.
func (f *Family) answersFor(o *orphan) *Child {
	if o.origin != nil {
		return f.children[o.origin.pid]
	}
	older := slices.DeleteFunc(slices.Collect(maps.Values(f.children)), func(c *Child) bool { return c.sequence > o.startCount })
	if len(older) == 0 {
		return nil
	}
	return slices.MaxFunc(older, func(a, b *Child) int { return int(a.sequence - b.sequence) })
}

func (c *Child) samplePeak(now time.Time, members []descendant) {
	// The kernel knows the peak of a lone process exactly.
	if now.Before(c.nextSample) || len(members) < 2 {
		return
	}
	c.nextSample = now.Add(min(max(now.Sub(c.started)/8, firstPeakSample), longestPeakPause))
	var sum units.Bytes
	for _, member := range members {
		sum += memoryShareOf(member.pid)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sampled = max(c.sampled, sum)
}

// addTo adds the child's processes to a sample. A parent is read before its children, so one that is reaped meanwhile does not count twice.
func (c *Child) addTo(sample Sample, members []descendant) Sample {
	c.mu.Lock()
	cpu := c.cpu
	c.mu.Unlock()
	for _, member := range members {
		used, resident := useOf(member.pid)
		cpu, sample.resident = cpu+used, sample.resident+resident
	}
	sample.CPU += max(cpu-c.told, 0)
	c.told = max(c.told, cpu)
	sample.members = append(sample.members, members...)
	return sample
}

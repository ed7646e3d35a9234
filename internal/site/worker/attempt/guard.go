package attempt

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/room"
	"github.com/gridbroker/gridbroker/internal/site/host/cgroup"
	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/site/worker/allotment"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// slotGuard is what the guards of one slot pass on to each other.
type slotGuard struct {
	prepared bool
	cores    allotment.Cores
	// group is nil where no cgroup is delegated. memoryKills is its count so far.
	group       *cgroup.Group
	memoryKills int
}

// guard holds an attempt's processes, with those of its shells, to the lease's limits. A nil guard holds them to nothing.
type guard struct {
	attempt *Attempt
	// limits is for one node. All of a built-in site's nodes are this host, so the task has that many times as much.
	limits record.Limits
	nodes  int
	// inputs is the room that the inputs take, and tmpBefore that of earlier files in /tmp. Neither counts against the limit.
	inputs, tmpBefore units.Bytes
	// sharedBefore is what earlier tasks have left in /dev/shm.
	sharedBefore units.Bytes

	mu   sync.Mutex
	slot *slotGuard
	// cpu is what the samples have shown so far, and mostCores the highest rate of one that found it ahead of its cores.
	cpu       time.Duration
	mostCores float64
	disk      diskWatch
	// breach is the first reason for which it was stopped.
	breach error
	ended  bool
}

// newGuard is called on the slot's own thread, whose processors are the slot's.
func (a *Attempt) newGuard() *guard {
	r := a.runner
	limits := r.claim.Contract().Limits
	if limits == nil {
		return nil
	}
	// A task that spans several leases may start all its ranks here.
	cores := max(limits.Cores, 1)
	g := &guard{attempt: a, limits: *limits, nodes: max(r.program.Nodes, (wire.Ranks(a.task.Hosts)+cores-1)/cores, 1), slot: &r.guards[a.slot]}
	g.inputs = a.workspace().common.size + a.own.size
	if limits.Disk > 0 {
		g.tmpBefore = a.tmpShare()
	}
	g.sharedBefore = r.sharedMemoryShare()
	if !g.slot.prepared {
		g.slot.prepared, g.slot.cores.Home = true, hostcpu.OfThread()
		if subtree, found := cgroup.Delegated(); found {
			g.slot.group, _ = subtree.Make(string(r.claim.Tag()), a.slot) // Watching does without.
		}
	}
	if paid := limits.Cores * g.nodes; paid != g.slot.cores.Paid {
		g.slot.cores.Paid = paid
		if g.slot.group != nil && g.slot.group.Limit(paid, g.onAllNodes(limits.Memory)) != nil {
			g.slot.group = nil
		}
	}
	g.slot.cores.Begin(time.Now())
	return g
}

func (g *guard) onAllNodes(size units.Bytes) units.Bytes { return size * units.Bytes(g.nodes) }

// sharedMemoryShare is one slot's part of the files in the /dev/shm of a confined lease, which has that to itself.
func (r *Runner) sharedMemoryShare() units.Bytes {
	if !r.confined() {
		return 0
	}
	disk, _ := room.At("/dev/shm") // Without one, nothing is used.
	return (disk.Size - disk.Free) / units.Bytes(len(r.workspaces))
}

// start starts a command under the guard.
func (g *guard) start(command process.Command, start func(process.Command) (*process.Child, error)) (*process.Child, error) {
	if g == nil {
		return start(command)
	}
	command.Watcher = g
	if g.slot.group != nil {
		command.Cgroup = g.slot.group.Folder()
	}
	child, err := start(command)
	g.mu.Lock()
	defer g.mu.Unlock()
	if held := g.slot.cores.Held; err == nil && held != nil {
		child.Pin(held)
	}
	return child, err
}

// Notice implements [process.Watcher].
func (g *guard) Notice(sample process.Sample) {
	var memory units.Bytes
	if g.limits.Memory > 0 {
		memory = sample.MemoryOver(g.onAllNodes(g.limits.Memory))
		// The two are not added up, since such files are in the processes' memory too while they are mapped.
		if files := g.attempt.runner.sharedMemoryShare() - g.sharedBefore; files > g.onAllNodes(g.limits.Memory) {
			memory = max(memory, files)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return
	}
	if memory > 0 {
		g.breach = cmp.Or(g.breach, g.tooMuchMemory(memory))
	}
	g.holdToCores(sample)
	if g.breach != nil {
		sample.Kill()
		return
	}
	g.watchDisk(sample)
}

func (g *guard) holdToCores(sample process.Sample) {
	cores := &g.slot.cores
	wasHeld := cores.Held != nil
	used := cores.Count(sample.CPU, sample.From, sample.To)
	g.cpu += sample.CPU
	switch {
	case cores.Held != nil:
		// Each time, since a task may set its own affinity.
		sample.Pin(cores.Held)
		g.mostCores = max(g.mostCores, used)
	case wasHeld:
		sample.Pin(cores.Home)
	}
	if cores.Escapes() && g.limits.Shared {
		g.breach = cmp.Or(g.breach, failf("it kept moving to more cores than the %d that it has; %s", cores.Paid, g.adviceOnCores()))
	}
}

func (g *guard) adviceOnCores() string {
	return fmt.Sprintf("ask for more, as in resources: {cores: %d}", max(int(math.Round(g.mostCores/float64(g.nodes))), g.limits.Cores+1))
}

func (g *guard) tooMuchMemory(held units.Bytes) error {
	whose := "that it asked for"
	if g.attempt.runner.program.Resources.Memory == 0 {
		whose = "that goes with its cores"
	}
	enough := ampleSize(max(held/units.Bytes(g.nodes), g.limits.Memory))
	return &taskFailure{enoughMemory: enough, reason: fmt.Sprintf("it was killed for memory: it took more than the %v %s; ask for more, as in resources: {memory: %s}",
		g.limits.Memory, whose, typedSize(enough))}
}

// stopped gives the reason for which the guard, or the kernel for it, has killed the task. It is nil if neither has.
func (g *guard) stopped() error {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if group := g.slot.group; group != nil && g.limits.Memory > 0 && !g.ended {
		if kills := group.MemoryKills(); kills > g.slot.memoryKills {
			g.slot.memoryKills, g.breach = kills, cmp.Or(g.breach, g.tooMuchMemory(0))
		}
	}
	return g.breach
}

// end takes the exit of the task's command. It gives a remark for the user, if there is one, and the limit that the task has passed, if any.
func (g *guard) end(exit process.Exit) (remark string, breach error) {
	if g == nil {
		return "", nil
	}
	breach = g.stopped()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = true
	now := time.Now()
	g.slot.cores.Count(max(exit.CPU-g.cpu, 0), now, now)
	if breach == nil {
		breach = g.checkDiskAtEnd(exit)
		g.breach = breach
	}
	if breach == nil && g.mostCores > float64(g.slot.cores.Paid)*1.25 {
		remark = fmt.Sprintf("the task tried to use more cores than the %d that it has, and was held to that; to run faster, %s", g.slot.cores.Paid, g.adviceOnCores())
	}
	return remark, breach
}

// close keeps a late sample from touching the slot's next task.
func (g *guard) close() {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.ended = true
	}
}

package attempt

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/site/worker/allotment"
)

// firstSample keeps the first sample that it gets.
type firstSample chan process.Sample

func (s firstSample) Notice(sample process.Sample) {
	select {
	case s <- sample:
	default:
	}
}

// No task can be sure to outrun a core on a busy machine, so this one sleeps, and the test says what it has used.
func TestATaskIsPinnedWhileItOutrunsItsCoresAndFailsIfItKeepsEscaping(t *testing.T) {
	home := hostcpu.OfThread()
	if len(home) < 2 {
		needs.Missing(t, "there is only one processor")
	}
	family, err := process.NewFamily()
	if err != nil {
		t.Fatal(err)
	}
	go family.Watch(t.Context())
	folder, samples := t.TempDir(), make(firstSample, 1)
	// A folder that is no cgroup does not keep it from starting.
	noCgroup, err := os.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	defer noCgroup.Close()
	command := shellCommand("echo $$ >pid; exec sleep 600")
	command.Folder, command.Watcher, command.Cgroup, command.Environment = folder, samples, noCgroup, os.Environ()
	child, err := family.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	pid := 0
	for ; pid == 0; time.Sleep(time.Millisecond) {
		text, _ := os.ReadFile(filepath.Join(folder, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	sample := <-samples
	g := &guard{limits: record.Limits{Cores: 1}, nodes: 1, slot: &slotGuard{cores: allotment.Cores{Paid: 1, Home: home}}}
	g.slot.cores.Begin(sample.To)
	expect := func(cores, seconds time.Duration, processors int) {
		t.Helper()
		sample.To = sample.To.Add(seconds * time.Second)
		sample.From, sample.CPU = sample.To, cores*seconds*time.Second
		g.holdToCores(sample)
		var allowed unix.CPUSet
		if err := unix.SchedGetaffinity(pid, &allowed); err != nil || allowed.Count() != processors || g.breach != nil {
			t.Errorf("after %d cores for %d s it has %d processors: %v, %v", cores, seconds, allowed.Count(), err, g.breach)
		}
	}
	expect(1, 60, len(home))
	expect(2, 1, 1)
	sample.Pin(home) // As a task may do itself.
	expect(2, 1, 1)
	expect(0, 5, len(home))
	expect(2, 1, 1)
	expect(2, 60, 1) // The owner's own task is only ever pinned again.
	g.limits.Shared = true
	if g.holdToCores(process.Sample{CPU: 2 * time.Second, To: sample.To.Add(time.Second)}); g.breach == nil || !strings.Contains(g.breach.Error(), "resources: {cores: 2}") {
		t.Errorf("a task that escapes on a shared site gets %v", g.breach)
	}
	child.Signal(syscall.SIGKILL)
	child.Wait()
}

package process

import (
	"crypto/rand"
	"maps"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/poll"
)

// These tests are not parallel: a family takes any other child for an orphan.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	poll.Until(t, what, time.Millisecond, done)
}

func newFamily(t *testing.T) *Family {
	family, err := NewFamily()
	must(t, err)
	t.Cleanup(func() { must(t, family.KillAll()) })
	return family
}

// start runs a script in a folder of its own.
func start(t *testing.T, family *Family, task, script string) (_ *Child, folder string) {
	folder = t.TempDir()
	child, err := family.Start(Command{
		Path: "/bin/sh", Args: []string{"sh", "-c", script}, Folder: folder,
		Environment: []string{"PATH=" + os.Getenv("PATH"), TaskVariable + "=" + task}, Files: [...]uintptr{0, 1, 2},
	})
	must(t, err)
	return child, folder
}

func TestASignalReachesOnlyARunningChild(t *testing.T) {
	family := newFamily(t)
	sleeper, _ := start(t, family, "1", "exec sleep 1000")
	if sleeper.Exited() || !sleeper.Signal(syscall.SIGTERM) || sleeper.Wait().Signal() != syscall.SIGTERM {
		t.Error("a running child did not die of TERM")
	}
	quick, _ := start(t, family, "2", "exit 3")
	await(t, "the exit", quick.Exited)
	if quick.Signal(syscall.SIGTERM) || quick.Wait().ExitStatus() != 3 || quick.Signal(syscall.SIGKILL) {
		t.Error("a child that had exited was signalled")
	}
}

func TestStartGivesTheErrno(t *testing.T) {
	if _, err := newFamily(t).Start(Command{Path: "/no/such/program"}); err != syscall.ENOENT {
		t.Errorf("got %v", err)
	}
}

func TestProcessesAreFoundAndKilledByTag(t *testing.T) {
	working, strayed, absent := rand.Text(), rand.Text(), rand.Text()
	for _, environment := range [][]string{
		{LeaseVariable + "=" + working},
		{LeaseVariable + "=" + working, TaskVariable + "=1"},
		{LeaseVariable + "=" + strayed, TaskVariable + "=1"},
		{LeaseVariable + "=" + absent + "-longer", "NOTE=" + LeaseVariable + "=" + absent},
	} {
		sleeper := exec.Command("sleep", "1000")
		sleeper.Env = environment
		must(t, sleeper.Start())
		t.Cleanup(func() { _, _ = sleeper.Process.Kill(), sleeper.Wait() })
	}
	expect := func(want map[string]bool) {
		t.Helper()
		if got, err := Alive([]string{working, strayed, absent}); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	}
	expect(map[string]bool{working: true, strayed: false})
	must(t, Kill(working))
	expect(map[string]bool{strayed: false})
}

func TestHostMemory(t *testing.T) {
	if size, err := HostMemory(); err != nil || size < 1<<26 {
		t.Errorf("got %v and %v", size, err)
	}
}

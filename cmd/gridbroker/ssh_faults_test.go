//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// frozenSite is a run on three SSH sites. One of them hangs with tasks in hand, and refuses new logins.
type frozenSite struct {
	*user
	far    *cluster
	driver *command
	agent  process
}

func freezeASite(t *testing.T) frozenSite {
	u := newUser(t)
	f := frozenSite{user: u, far: u.loginTo(`[ -e "$HOME/down-$SITE" ] && exit 1`)}
	grid := "sites:\n"
	for _, name := range []string{"a", "b", "c"} {
		grid += fmt.Sprintf("- {name: %s, ssh: cluster, ssh_args: [-o, SetEnv=SITE=%[1]s], clusters: [{name: c, cores_per_node: 1}]}\n", name)
	}
	u.write("grid.yaml", grid)
	u.write("app.yaml", fmt.Sprintf(`
budget: 5
estimate: 3s
sweep: {n: 1..6}
script: echo $PARAM_n >>%[1]s/started; until [ -e %[1]s/go ]; do sleep 0.1; done; echo $PARAM_n
`, f.far.home))
	f.driver = u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json")
	f.driver.waitToHear("Running application")
	u.waitFor("three tasks", func() bool { return len(strings.Fields(f.far.read("started"))) == 3 })
	u.waitFor("a task at each site", func() bool { return u.status().Tasks.Running == 3 })
	f.far.write("down-a", "")
	for _, p := range f.far.processes() {
		if slices.Contains(p.environment, "SITE=a") && slices.Contains(p.args, "--errand") {
			f.agent = p
		}
	}
	if f.agent.pid == 0 {
		t.Fatal("site a has no agent")
	}
	u.must(syscall.Kill(f.agent.pid, syscall.SIGSTOP))
	return f
}

// leavesNothingAfterResume brings the site back.
func (f frozenSite) leavesNothingAfterResume(exitCode int) {
	f.Helper()
	f.must(syscall.Kill(f.agent.pid, syscall.SIGKILL))
	f.must(os.Remove(f.far.path("down-a")))
	f.settled(decode[api.Status](f.run(exitCode, "resume", "1", "--json")))
	isLeaseWorker := func(p process) bool { return p.isWorker() && !slices.Contains(p.args, "--errand") }
	leases, _ := filepath.Glob(f.far.path(sshSpools) + "/*/*/leases/*")
	if len(leases) > 0 || slices.ContainsFunc(f.far.processes(), isLeaseWorker) {
		f.Errorf("the sites still have %v and %v", leases, f.far.processes())
	}
}

// TestAnSSHSiteFreezes runs its parts at once: they mostly wait for the site to count as silent.
func TestAnSSHSiteFreezes(t *testing.T) {
	t.Parallel()
	var parts sync.WaitGroup
	defer parts.Wait()
	part := func(name string, test func(frozenSite)) {
		parts.Go(func() { t.Run(name, func(t *testing.T) { test(freezeASite(t)) }) })
	}
	part("the others do its tasks", func(f frozenSite) {
		f.far.write("go", "")
		status := decode[api.Status](f.driver.exits(0).says("a is away", "Still to be settled"))
		if status.Tasks.Done != 6 || status.Held == 0 || f.status().State != api.Done {
			f.Errorf("got %+v", status)
		}
		for n := 1; n <= 6; n++ {
			if got := f.read(fmt.Sprint("out/tasks/", n, "/stdout")); got != fmt.Sprintln(n) {
				f.Errorf("task %d printed %q", n, got)
			}
		}
		f.leavesNothingAfterResume(0)
	})
	part("cancel ends the run", func(f frozenSite) {
		f.run(0, "cancel", "1").says("Still to be settled")
		if status := decode[api.Status](f.driver.exits(1)); status.State != api.Cancelled || status.Held == 0 {
			f.Errorf("got %+v", status)
		}
		f.leavesNothingAfterResume(1)
	})
	part("one TERM ends the run", func(f frozenSite) {
		f.must(f.driver.Process.Signal(syscall.SIGTERM))
		f.driver.exits(1).says("is paused")
		f.far.write("go", "")
		f.leavesNothingAfterResume(0)
	})
	part("a second TERM ends it at once", func(f frozenSite) {
		f.waitFor("the run to leave", func() bool {
			_ = f.driver.Process.Signal(syscall.SIGTERM) // It may have left.
			return strings.Contains(f.driver.output(), "quit without waiting")
		})
		f.driver.exits(1)
		f.far.write("go", "")
		f.leavesNothingAfterResume(0)
	})
}

//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// forking leaves a child behind that no process group holds.
const forking = "script: setsid sleep 1000 & sleep 0.1; echo $PARAM_n\nsweep: {n: 1..80}\nbudget: 2000\nestimate: 100ms\n"

func (u *user) checkEchoes(rows []row) {
	u.Helper()
	for _, row := range rows {
		if got := u.read(fmt.Sprintf("out/tasks/%d/stdout", row.Index)); got != fmt.Sprintln(row.Index) {
			u.Errorf("task %d printed %q", row.Index, got)
		}
	}
}

func TestResumeAfterKillAtAnyInstant(t *testing.T) {
	victims := map[string]func(process) bool{
		"everything":             func(process) bool { return true },
		"the run":                func(p process) bool { return p.args[0] == binary && !p.isWorker() && !p.isBroker() },
		"the run and its broker": func(p process) bool { return p.args[0] == binary && !p.isWorker() },
		"the run and workers":    func(p process) bool { return p.args[0] == binary || p.isWorker() },
	}
	for name, chosen := range victims {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, random := newUser(t), rand.New(rand.NewPCG(1, uint64(len(name))))
			run := u.runApp(forking)
			u.waitFor("the submission", func() bool { return strings.Contains(run.output(), "Running application") })
			for range 5 {
				time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
				u.kill(chosen)
				run.end()
				run = u.start("resume", "1", "--json")
			}
			u.checkEchoes(u.settled(decode[api.Status](run.exits(0))))
		})
	}
}

func TestRunOutlivesItsWorkers(t *testing.T) {
	t.Parallel()
	u, random := newUser(t), rand.New(rand.NewPCG(2, 2))
	run := u.runApp(forking)
	u.waitForRunningTasks()
	for range 5 {
		u.kill(func(p process) bool { return p.isWorker() && random.IntN(2) == 0 })
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
	}
	u.checkEchoes(u.settled(decode[api.Status](run.exits(0))))
}

func TestCancelSettlesWhatAKilledRunLeft(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runApp(gated)
	u.waitForRunningTasks()
	u.must(run.Process.Kill())
	run.end()
	u.waitFor("the broker to miss its run", func() bool { return u.status().Paused })
	if status := u.status(); status.Held == 0 {
		t.Errorf("workers still run, but the status is %+v", status)
	}
	u.run(0, "cancel", "1")
	u.run(0, "fetch", "1", "--out", "out")
	u.settled(u.status())
}

func TestLeasesThatReachTheSitesWalltimeAreBoughtAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// A task that a whole lease cannot end fails, so a lease must outlast any stall. The work is more than two of them.
	u.write("grid.yaml", "sites: [{name: brief, limits: {walltime: 6s}, clusters: [{name: c, cores_per_node: 1}]}]")
	run := u.runApp("command: sleep 0.4\nsweep: {n: 1..32}\n").exits(0)
	u.settled(decode[api.Status](run))
	if leases := decode[api.Receipt](u.run(0, "receipt", "1", "--json")).Leases; len(leases) < 3 || strings.Contains(run.output(), "leases fail") {
		t.Errorf("%d leases:\n%s", len(leases), run.output())
	}
}

func TestTaskLongerThanEveryQueueIsExplained(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", "sites: [{name: brief, limits: {walltime: 1h}, clusters: [{name: c, cores_per_node: 2}]}]")
	u.runApp("command: sleep 7200\nestimate: 2h\n").exits(2).says("2h", "1h")
	if status := u.status(); status.ID != "" {
		t.Errorf("something was submitted: %+v", status)
	}
}

func TestTypoStopsAfterAFewTasks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// On one core the tasks end in order, so the count below does not depend on which worker is the quickest.
	u.write("grid.yaml", "sites: [{name: small, clusters: [{name: c, cores_per_node: 1}]}]")
	run := u.runApp("command: ehco {{n}}\nsweep: {n: 1..5000}\n").exits(1)
	status := decode[api.Status](run)
	u.settled(status)
	if status.Tasks.Failed > 20 || strings.Count(run.stderr.String(), "is not found") != 1 {
		t.Errorf("%d tasks failed:\n%s", status.Tasks.Failed, run.stderr.String())
	}
}

func TestFullDiskIsReportedAndNothingIsLost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("app.yaml", "script: echo $PARAM_n; printf %2000s >&2\nsweep: {n: 1..600}\nbudget: 5\n")
	// Past this size a write fails as it does on a full disk, and no root is needed.
	const limited = `trap '' XFSZ; ulimit -f 1000; exec "$@"`
	u.startProgram("sh", "-c", limited, "sh", binary, "run", "app.yaml", "--out", "out").exits(1).says("cannot be stored")
	u.checkEchoes(u.settled(decode[api.Status](u.run(0, "resume", "1", "--json"))))
}

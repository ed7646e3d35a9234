//go:build linux

package main

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// twoSites prices a core-second at one credit and at two and a half.
const twoSites = `
sites:
  - {name: cheap, clusters: [{name: small, cores_per_node: 2, price: 3600}]}
  - {name: dear, clusters: [{name: large, nodes: 2, cores_per_node: 4, price: 9000}]}
`

// runApp runs an application on twoSites, with its results in "out".
func (u *user) runApp(app string, flags ...string) *command {
	u.Helper()
	u.write("app.yaml", app)
	if u.read("grid.yaml") == "" {
		u.write("grid.yaml", twoSites)
	}
	return u.start(append([]string{"run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json"}, flags...)...)
}

func TestReadmeExampleCountsThePrimes(t *testing.T) {
	u := newUser(t)
	configs, err := filepath.Abs("../../configs")
	u.must(err)
	u.run(0, "run", configs+"/examples/primes/app.yaml", "--grid", configs+"/grids/demo.yaml", "--out", "out").says("100 of 100 done")
	total := 0
	for _, row := range u.settled(u.status()) {
		count, err := strconv.Atoi(strings.Fields(u.read(fmt.Sprintf("out/tasks/%d/stdout", row.Index)) + " none")[0])
		u.must(err)
		total += count
	}
	if total != 664_579 {
		t.Errorf("there are %d primes below ten million", total)
	}
}

// halfMinutes is ten minutes of work for the cheap site alone, and two for both. Its tasks end much sooner than they
// are said to, so the choice of sites does not depend on this machine's speed.
const halfMinutes = "sweep: {n: 1..40}\nestimate: 30s\n"

func TestLooseDeadlineBuysOnlyTheCheapSite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	status := decode[api.Status](u.runApp(halfMinutes+"command: sleep 0.1\n", "--deadline", "1h").exits(0))
	u.settled(status)
	if len(status.Sites) != 1 || status.Sites[0].Name != "cheap" || !*status.DeadlineMet {
		t.Errorf("%+v", status)
	}
}

func TestTightDeadlineAlsoBuysTheDearSite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const meet = "script: cd; touch on-$GRIDBROKER_SITE; until [ -e on-cheap -a -e on-dear ]; do sleep 0.05; done\n"
	status := decode[api.Status](u.runApp(halfMinutes+meet, "--deadline", "8m").exits(0))
	u.settled(status)
	if len(status.Sites) != 2 {
		t.Errorf("%+v", status)
	}
}

func TestImpossibleLimitsAreRefusedWithOnesThatWork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.runApp("command: sleep 60\nsweep: {n: 1..40}\nestimate: 1m\n", "--deadline", "2m", "--budget", "10").exits(3).says("--budget", "--deadline")
	if status := u.status(); status.ID != "" {
		t.Errorf("something was submitted: %+v", status)
	}
	quote := decode[api.Quote](u.run(3, "quote", "app.yaml", "--grid", "grid.yaml", "--json", "--deadline", "2m", "--budget", "10"))
	u.run(0, "quote", "app.yaml", "--grid", "grid.yaml", "--deadline", quote.NearestDeadline.Duration().String(), "--budget", quote.NearestBudget.String())
}

func TestLowEstimateStopsWithinTheBudgetAndResumes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const app = "script: sleep 0.5; echo $PARAM_n >> $HOME/ran\nsweep: {n: 1..24}\nestimate: 50ms\nbudget: 5\noptimize: cost\n"
	stopped := decode[api.Status](u.runApp(app).exits(3))
	before := u.settled(stopped)
	if stopped.State != api.OutOfBudget || stopped.Tasks.Done == 24 {
		t.Fatalf("%+v", stopped)
	}
	u.run(2, "amend", "1", "--budget", "0.001").says("already spent")
	u.run(0, "amend", "1", "--budget", "500")
	for i, row := range u.settled(decode[api.Status](u.run(0, "resume", "1", "--json"))) {
		if row.State != api.TaskDone || before[i].State == api.TaskDone && row.Attempts != before[i].Attempts {
			t.Errorf("%+v became %+v", before[i], row)
		}
	}
}

func TestRetriesThenRetry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const app = `
script: |
  if [ $PARAM_n = 2 ] && [ $GRIDBROKER_ATTEMPT = 1 ]; then exit 1; fi
  if [ $PARAM_n = 3 ] && [ ! -e $HOME/mended ]; then echo broken >&2; exit 7; fi
sweep: {n: 1..4}
retries: 1
`
	rows := u.settled(decode[api.Status](u.runApp(app).exits(1).says("exit code 7: broken")))
	if rows[1].Attempts != 2 || rows[1].State != api.TaskDone || rows[2].Attempts != 2 || *rows[2].ExitCode != 7 {
		t.Errorf("%+v", rows)
	}
	u.run(0, "logs", "1", "--failed").says("broken")
	u.write("mended", "")
	rows = u.settled(decode[api.Status](u.run(0, "retry", "1", "--json")))
	if rows[0].Attempts != 1 || rows[2].Attempts != 3 {
		t.Errorf("%+v", rows)
	}
}

func TestInputsOutputsAndEnvironment(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	large := strings.Repeat("0123456789", 300_000)
	u.write("large.txt", large)
	const app = `
script: cp large.txt copy.out; echo "$GRIDBROKER_CORES $OMP_NUM_THREADS $GRIDBROKER_SITE [$SECRET]"; wc -l < $GRIDBROKER_NODEFILE
inputs: [large.txt]
outputs: ["*.out"]
resources: {cores: 3}
`
	u.settled(decode[api.Status](u.runApp(app).exits(0)))
	if got := u.read("out/tasks/1/stdout"); got != "3 3 dear []\n3\n" || u.read("out/tasks/1/copy.out") != large {
		t.Errorf("stdout is %q, or the copy differs", got)
	}
}

func TestWalltimeEndsATask(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settled(decode[api.Status](u.runApp("command: sleep 1000\nwalltime: 300ms\n").exits(1).says("walltime")))
}

func TestCellsReachTheTaskAsTyped(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cells := []string{"a,b", `say "hi"`, "$(touch $HOME/injected)", "two\nlines", "é", "0,10", "=1+1", "-5", "{{cell}}"}
	var sweep strings.Builder
	table := csv.NewWriter(&sweep)
	u.must(table.Write([]string{"n", "cell"}))
	for i, cell := range cells {
		u.must(table.Write([]string{strconv.Itoa(i), cell}))
	}
	table.Flush()
	u.write("cells.csv", sweep.String())
	u.run(0, "run", "--sweep", "cells.csv", "--out", "out", "--", "printf", "%s", "{{cell}}")
	for i, cell := range cells {
		if got := u.read(fmt.Sprintf("out/tasks/%d/stdout", i+1)); got != cell {
			t.Errorf("the task got %q for %q", got, cell)
		}
	}
	if results := u.read("out/results.csv"); strings.Contains(results, ",=1+1") || !strings.Contains(results, ",-5,") {
		t.Errorf("results.csv has a formula, or has lost a number:\n%s", results)
	}
}

// gated runs until the file "go" appears in the home folder.
const gated = "script: while [ ! -e $HOME/go ]; do sleep 0.05; done\nsweep: {n: 1..6}\nestimate: 1s\n"

func (u *user) waitForRunningTasks() {
	u.Helper()
	u.waitFor("a running task", func() bool { return u.status().Tasks.Running > 0 })
}

// waitUntilUnderWay waits for a running task, and for the run to have heard that its submission was taken.
// Before that, an interrupt would find it with no application to name.
func (c *command) waitUntilUnderWay() {
	c.Helper()
	c.waitToHear("Running application")
	c.waitForRunningTasks()
}

func TestSecondTerminalLooksAndCancels(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runApp(gated)
	u.waitForRunningTasks()
	u.run(0, "why", "1").says("busy slots")
	u.run(0, "sites", "--grid", "grid.yaml").says("cheap", "dear")
	u.run(0, "cancel", "1")
	if status := decode[api.Status](run.exits(1)); status.State != api.Cancelled || len(u.settled(status)) != 6 {
		t.Errorf("%+v", status)
	}
}

func TestInterruptStopsCleanlyAndNamesResume(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			run := u.runApp(gated)
			run.waitUntilUnderWay()
			u.must(run.Process.Signal(signal))
			u.settled(decode[api.Status](run.exits(1).says("resume 1")))
			u.write("go", "")
			u.settled(decode[api.Status](u.run(0, "resume", "1", "--json")))
		})
	}
}

func TestStateFolderWithALongPath(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, "run", "--state", strings.Repeat("deep folder/", 20), "--out", "out", "--", "echo", "hello")
	if got := u.read("out/tasks/1/stdout"); got != "hello\n" {
		t.Errorf("stdout is %q", got)
	}
}

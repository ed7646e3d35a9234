//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

const smallNode = "sites: [{name: s, clusters: [{name: c, cores_per_node: 4, memory: 16G, gpus_per_node: 2}]}]"

// runIntoOut runs on grid.yaml, and checks the results.
func (u *user) runIntoOut(exitCode int, args ...string) (api.Status, []row) {
	u.Helper()
	status := decode[api.Status](u.run(exitCode, slices.Concat([]string{"run", "--grid", "grid.yaml", "--out", "out", "--json"}, args)...))
	return status, u.settled(status)
}

func (u *user) printed(want ...string) {
	u.Helper()
	for i, text := range want {
		if got := strings.TrimSpace(u.read(fmt.Sprintf("out/tasks/%d/stdout", i+1))); got != text {
			u.Errorf("task %d printed %q, want %q", i+1, got, text)
		}
	}
}

func TestEachTaskGetsItsOwnRequestAndIsHeldToItsWalltime(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", smallNode)
	const rows = "cores,gb,gpus,limit\n2,1,0,10m\n1,1,0,1s\n1,1,0,10m\n4,8,2,10m\n"
	u.write("jobs.csv", rows)
	u.write("app.yaml", `
sweep: jobs.csv
resources: {cores: "{{cores}}", memory: "{{gb}}G", gpus: "{{gpus}}"}
walltime: "{{limit}}"
estimate: 5s
script: |
  echo $GRIDBROKER_CORES $CUDA_VISIBLE_DEVICES
  if [ $GRIDBROKER_CORES = 1 ]; then sleep 2; fi
  until [ $PARAM_limit = 10m -o -e ~/go ]; do sleep 0.05; done`)
	status, results := u.runIntoOut(1, "app.yaml")
	if status.Tasks.Done != 3 || results[1].State != api.TaskFailed || strings.HasPrefix(u.read("out/results.csv"), "stage") {
		t.Errorf("only task 2 should pass its walltime: %s", u.read("out/results.csv"))
	}
	u.run(0, "tasks", "1", "--state", "failed").says("walltime of 1s")
	u.write("go", "")
	u.run(0, "retry", "1", "--walltime", "5m", "--grid", "grid.yaml")
	u.printed("2", "1", "1", "4 0,1")

	u.write("jobs.csv", rows+"3,2,0,10m\n")
	if status, _ := u.runIntoOut(0, "app.yaml"); status.Tasks.Reused != 4 {
		t.Errorf("with one more row, the tasks are %+v", status.Tasks)
	}
	u.printed("2", "1", "1", "4 0,1", "3")

	u.write("jobs.csv", rows+"5,2,0,10m\n")
	u.run(2, "quote", "app.yaml", "--grid", "grid.yaml").says("task 5", "needs 5 cores")
}

func TestSlurmGivesEachTaskItsOwnRequest(t *testing.T) {
	t.Parallel()
	realSlurm(t)
	u := newUser(t)
	u.write("grid.yaml", "sites: [{name: s, manager: slurm, spool: spool, clusters: [{name: c}]}]")
	u.write("app.yaml", `
sweep: {cores: [1, 2], mb: [100, 200]}
resources: {cores: "{{cores}}", memory: "{{mb}}M"}
estimate: 10s
script: echo $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE`)
	u.startProgram("env", "SLURM_CONF="+os.Getenv("SLURM_CONF"), binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out").exits(0)
	u.printed("1 100", "1 200", "2 100", "2 200")
}

func TestAListOfCommandsRunsOnlyItsNewLinesAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", smallNode)
	u.write("say.sh", "echo said $1")
	u.write("other.sh", "echo other")
	const numbered = "echo $GRIDBROKER_TASK\r\n"
	u.write("runs.txt", "\ufeff# Monday\r\nsh say.sh \\\r\n  '{{x}}'\r\n\r\nfalse | cat; echo on\r\n"+numbered)
	if _, rows := u.runIntoOut(1, "--commands", "runs.txt"); rows[1].State != api.TaskFailed {
		t.Errorf("a failure inside a pipe gives %+v", rows)
	}
	u.printed("said {{x}}", "", "3")
	u.run(0, "tasks", "1").says("false | cat; echo on")

	u.write("runs.txt", "sh other.sh &\nsh say.sh '{{x}}'\necho on\n"+numbered+"wait\n")
	if status, _ := u.runIntoOut(0, "--commands", "runs.txt"); status.Tasks.Reused != 1 {
		t.Errorf("the tasks are %+v", status.Tasks)
	}
	u.printed("other", "said {{x}}", "on", "4")
	if table := u.read("out/results.csv"); !strings.Contains(table, "\nsh other.sh,1,") {
		t.Errorf("the results are %s", table)
	}
}

func TestADetachedRunReadsItsCommandsFromStdinAndRunsThemHere(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", smallNode)
	u.write("data", "here")
	c := u.prepare(binary, "run", "--commands", "-", "--here", "--detach", "--grid", "grid.yaml", "--out", "out")
	c.Stdin = strings.NewReader("cp data one\ncp data two\n")
	u.must(c.Start())
	c.exits(0)
	u.waitFor("the results", func() bool { return u.read("out/receipt.json") != "" && len(u.processes()) == 0 })
	if got := u.read("one") + u.read("two"); got != "herehere" {
		t.Errorf("the tasks wrote %q", got)
	}
}

func TestASweepOverFilesAndDecimals(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", smallNode)
	u.write("-n $(x).txt", "odd")
	u.write("b.txt", "plain")
	u.write("app.yaml", `
sweep: {f: {files: "*.txt"}, x: 0.2..0.3 step 0.1}
script: echo "$(cat "$PARAM_f")" $PARAM_x $(ls | wc -l)`)
	u.runIntoOut(0, "app.yaml")
	u.printed("odd 0.2 1", "odd 0.3 1", "plain 0.2 1", "plain 0.3 1")
	u.write("a.txt", "new")
	if status, _ := u.runIntoOut(0, "app.yaml"); status.Tasks.Reused != 4 {
		t.Errorf("with one more file, the tasks are %+v", status.Tasks)
	}
}

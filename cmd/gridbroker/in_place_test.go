//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// runIn runs a command in a folder of the user's.
func (u *user) runIn(folder string, exitCode int, args ...string) *command {
	u.Helper()
	c := u.prepare(binary, args...)
	c.Dir = u.path(folder)
	u.must(c.Start())
	return c.exits(exitCode)
}

func (u *user) wantOnly(folder string, names ...string) {
	u.Helper()
	var found []string
	entries, err := os.ReadDir(u.path(folder))
	u.must(err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	if !slices.Equal(found, names) {
		u.Errorf("%s holds %v, want %v", folder, found, names)
	}
}

// builtinSite is one of a core, with more keys.
func builtinSite(name string, price int, keys string) string {
	return fmt.Sprintf("{name: %s, clusters: [{name: c, nodes: 1, cores_per_node: 1, price: %d}], %s}", name, price, keys)
}

func TestTasksRunHereAndARerunSeesWhatChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/data", "old")
	u.write("project/app.yaml", `
sweep: {n: 1..2}
inputs: [data]
estimate: 1s
script: |
  #!/bin/sh
  cat data; echo warning >&2; ls -A | grep -v copy > copy$PARAM_n; echo '{"x": 1}' > $GRIDBROKER_RESULT`)
	u.runIn("project", 0, "run", "app.yaml", "--here", "--out", "../out")
	u.wantOnly("project", "app.yaml", "copy1", "copy2", "data")
	u.wantFile("project/copy2", "app.yaml\ndata\n")
	u.wantOnly("out/tasks/2", "stderr", "stdout")
	if !strings.Contains(u.read("out/results.csv"), "result.x") {
		t.Errorf("no result in %s", u.read("out/results.csv"))
	}

	u.write("project/data", "new")
	u.runIn("project", 0, "run", "app.yaml", "--here", "--out", "../out").says("it runs in place")
	u.wantFile("out/tasks/2/stdout", "new")

	u.runIn("project", 1, "run", "--here", "--out", "../missing", "--", "./absent").says(`"./absent" is not found in ` + u.path("project"))
	u.run(0, "clean", "--older-than", "0s")
	u.wantOnly("project", "app.yaml", "copy1", "copy2", "data")
}

func TestOutputsInPlaceAreCopiedOnlyIfTheTaskWroteThem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/2.txt", "stale")
	u.write("app.yaml", `
estimate: 1s
workdir: ~/project
stages:
  - {name: make, sweep: {n: 1..2}, outputs: ["{{n}}.txt"], allow_failed: true, script: 'if [ $PARAM_n = 1 ]; then echo fresh > 1.txt; fi'}
  - {name: read, after: make, script: 'cat 1.txt $GRIDBROKER_INPUTS/make/1/1.txt'}`)
	u.run(1, "run", "app.yaml", "--out", "out").says("a file that was there before does not count")
	u.wantFile("out/tasks/make/1/1.txt", "fresh\n")
	u.wantFile("out/tasks/make/2/2.txt", "")
	u.wantFile("out/tasks/read/1/stdout", "fresh\nfresh\n")
	u.wantOnly("project", "1.txt", "2.txt")
}

func TestSitesWithoutTheWorkdirAreLeftOutOfTheQuote(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", "sites: ["+builtinSite("bare", 1, "")+", "+builtinSite("unnamed", 1, "")+", "+builtinSite("dear", 100, "")+"]")
	u.write("app.yaml", "{command: pwd, estimate: 1s, workdir: {bare: ~/absent, dear: ~/project}}")
	u.run(2, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out").says("it has no folder " + u.path("project"))
	u.write("project/data", "")
	u.run(0, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	u.wantFile("out/tasks/1/stdout", u.path("project")+"\n")
	if leases := decode[api.Receipt](u.run(0, "receipt", "1", "--json")).Leases; slices.ContainsFunc(leases, func(l api.Lease) bool { return l.Site != "dear" }) {
		t.Errorf("it bought %+v", leases)
	}
}

func TestANodeWithAnotherFolderAtThatPathCostsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/data", "")
	// Only a lease runs this setup, so the agent sees one folder and the worker another.
	u.write("grid.yaml", "sites: ["+builtinSite("far", 1000, "setup: 'cd; [ -e moved ] || { mv project moved; mkdir project; }'")+"]")
	run := u.runIn("project", 1, "run", "--here", "--grid", "../grid.yaml", "--out", "../out", "--json", "--", "touch", "ran")
	if status := decode[api.Status](run); status.Spent != 0 || !strings.Contains(run.output(), "is another folder than") {
		t.Errorf("it spent %v, and says %s", status.Spent, run.output())
	}
	u.wantOnly("project")
}

func TestASharedSiteOpensOnlyTheWorkdirsThatItLists(t *testing.T) {
	t.Parallel()
	keeper := newUser(t)
	keeper.write("lab/data", "ours")
	keeper.write("private/data", "")
	keeper.must(os.Symlink("../private", keeper.path("lab/link")))
	keeper.write("grid.yaml", "sites: ["+builtinSite("shared", 1, "workdirs: {ann: lab}")+"]")
	broker := keeper.serve("--grid", "grid.yaml")
	ann, bob := broker.member("ann"), broker.member("bob")
	in := func(u *user, folder string, exitCode int) *command {
		u.write("app.yaml", "{command: cat data, estimate: 1s, workdir: "+keeper.path(folder)+"}")
		return u.run(exitCode, "run", "app.yaml", "--out", "out")
	}
	for _, folder := range []string{"private", "absent", "lab/../private", "lab/link", "lab/link/absent"} {
		in(ann, folder, 2).says("does not let this account work in")
	}
	in(bob, "lab", 2).says("does not let this account work in")
	in(ann, "lab", 0)
	ann.wantFile("out/tasks/1/stdout", "ours")
}

func TestATaskInPlaceCanBeEnteredAndGoesOnFromItsOwnCheckpointFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/counter", counter)
	u.write("project/hold", "")
	u.write("app.yaml", "{workdir: project, command: bash counter 4 ., estimate: 1m, checkpoint: {files: [state.ck], signal: USR1, grace: 20s}}")
	run := u.start("run", "app.yaml", "--out", "out")
	run.waitUntilUnderWay()
	u.poll("the third number", func() bool { return strings.Contains(u.run(0, "logs", "1", "1").stdout.String(), "3\n") })
	u.run(0, "shell", "1", "1", "--", "pwd").prints(u.path("project") + "\n")
	u.must(run.Process.Signal(syscall.SIGINT))
	run.exits(1)
	u.wantFile("project/state.ck", "3 6\n")
	u.write("project/state.ck", "3 100\n")
	u.must(os.Remove(u.path("project/hold")))
	u.run(0, "resume", "1")
	u.wantFile("project/sum", "104\n")
	u.wantFile("out/tasks/1/stdout", "1\n2\n3\n4\n")
}

func TestHereOnRealManagers(t *testing.T) {
	t.Parallel()
	managers := map[string]func(*testing.T) manager{"slurm": realSlurm, "oar": realOAR}
	sideBySide(t, slices.Sorted(maps.Keys(managers)), func(t *testing.T, name string) {
		u := newUser(t)
		s := newSite(u, managers[name](t))
		u.write("grid.yaml", "sites: ["+s.describe("")+"]")
		s.startHere(binary, "run", "--here", "--grid", "grid.yaml", "--out", "out", "--estimate", "1s", "--", "sh", "-c", "pwd > where").exits(0)
		u.wantFile("where", u.home+"\n")
	})
}

// twoStages has a stage that reads what another wrote, with one between them that does not run in place. Only the site "big" can run the last.
const twoStages = `
estimate: 1s
optimize: cost
stages:
  - {name: write, workdir: %s, script: echo fresh > data, %s}
  - {name: between, after: write, command: "true"}
  - {name: read, workdir: %s, after: between, command: cat data, resources: {cores: 2}}`

func TestStagesInPlaceStayInOneFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", "sites: ["+builtinSite("cheap", 1, "")+", {name: big, clusters: [{name: c, nodes: 1, cores_per_node: 2, price: 100}]}]")
	run := func(exitCode int, writeIn, keys, readIn string) *command {
		u.write("a/data", "stale\n")
		u.write("b/data", "stale\n")
		u.write("app.yaml", fmt.Sprintf(twoStages, writeIn, keys, readIn))
		return u.run(exitCode, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	}
	const apart, linked = "{cheap: ~/a, big: ~/b}", "{cheap: ~/link, big: ~/b}"
	run(0, apart, "", apart)
	u.wantFile("out/tasks/read/1/stdout", "fresh\n")
	u.wantFile("a/data", "stale\n")

	u.must(os.Symlink("b", u.path("link")))
	run(0, linked, "sites: [cheap]", linked)
	u.wantFile("out/tasks/read/1/stdout", "fresh\n")

	run(2, apart, "sites: [cheap]", apart).says("the stages share their workdir at")
	run(2, "{cheap: ~/a, big: ~/absent}", "", "{big: ~/b}").says("at big, for stage write, it has no folder")
	run(0, "{cheap: ~/a}", "", "{big: ~/b}")
}

func TestStagesInPlaceGoToTheSiteThatSuitsTheObjective(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("a/data", "")
	u.write("b/data", "")
	u.write("grid.yaml", "sites: ["+builtinSite("cheap", 1, "")+", {name: big, clusters: [{name: c, nodes: 1, cores_per_node: 8, price: 100}]}]")
	for _, estimate := range []string{"", "estimate: 1h"} {
		for objective, other := range map[string]string{"cost": "big", "time": "cheap"} {
			u.write("app.yaml", estimate+"\noptimize: "+objective+`
workdir: {cheap: ~/a, big: ~/b}
command: "true"
stages: [{name: one, sweep: {n: 1..8}}, {name: two, each: one}]`)
			unusable := decode[api.Quote](u.run(0, "quote", "app.yaml", "--grid", "grid.yaml", "--json")).Unusable
			if len(unusable) != 2 || unusable[0].Site != other || unusable[1].Site != other {
				t.Errorf("for %s with %q it leaves out %+v", objective, estimate, unusable)
			}
		}
	}
}

func TestATableThatATaskWroteInTheResultsFolderIsReportedAsKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/data", "")
	run := u.runIn("project", 0, "run", "--here", "--out", "out", "--", "sh", "-c", "mkdir -p out; echo mine > out/results.csv")
	u.wantFile("project/out/aside/1/yours/results.csv", "mine\n")
	if !strings.Contains(run.output(), "Kept aside") {
		t.Errorf("it says %s", run.output())
	}
}

func TestASweepOverFilesLeavesOutTheResultsOfEarlierRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/results-mine/a.txt", "")
	for _, pattern := range []string{"**/*.txt", "**/*.txt", "results-1/**/*.txt"} {
		u.write("project/app.yaml", "{sweep: {f: {files: '"+pattern+"'}}, command: touch made.txt, estimate: 1s}")
		if status := decode[api.Status](u.runIn("project", 0, "run", "app.yaml", "--json")); status.Tasks.Total != 1 {
			t.Errorf("%s gives %d tasks", pattern, status.Tasks.Total)
		}
	}
}

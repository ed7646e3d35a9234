//go:build linux

package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// lenient goes on without map/2, which fails until the file "mended" exists.
const lenient = `
estimate: 1s
stages:
  - name: map
    sweep: {n: 1..3}
    script: '[ $PARAM_n != 2 ] || [ -e $HOME/mended ] || exit 4; echo $PARAM_n'
  - name: copy
    each: map
    allow_failed: true
    script: cat inputs/map/*/stdout 2>/dev/null || echo 0
  - name: sum
    after: copy
    script: total=$(awk '{t += $1} END {print t}' inputs/copy/*/stdout); echo $total; touch total-$total
    outputs: ["total-*"]
  - name: report
    after: sum
    script: cat inputs/sum/1/stdout; ls inputs/sum/1
`

func TestRetryRenewsWhatWentOnWithoutAFailedTask(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settledStages(u.runStages(fourCores, lenient), 1)
	u.wantFile("out/tasks/report/1/stdout", "4\nstdout\ntotal-4\n")
	u.settledStages(u.start("retry", "1", "--json"), 1)
	u.write("mended", "")
	retry := u.start("retry", "1", "--json")
	rows := u.settledStages(retry, 0)
	retry.says("This retry runs 4 tasks: 1 that failed, 3 that depended on")
	u.wantFile("out/tasks/report/1/stdout", "6\nstdout\ntotal-6\n")
	if _, err := os.Lstat(u.path("out/tasks/sum/1/total-4")); err == nil {
		t.Error("the old total is still there")
	}
	if rows["copy/1"].Attempts != 1 || rows["copy/2"].Attempts != 3 || rows["report/1"].Attempts != 3 {
		t.Errorf("the rows are %+v", rows)
	}
}

func (u *user) wantInputsVersions(want ...int) {
	u.Helper()
	var got []int
	for line := range strings.Lines(u.read("out/results.jsonl")) {
		var task api.Task
		u.must(json.Unmarshal([]byte(line), &task))
		got = append(got, task.InputsVersion)
	}
	if !slices.Equal(got, want) {
		u.Errorf("the rows were made by the versions %v, want %v", got, want)
	}
}

func TestRowsSayWhichInputsMadeThemAndRetrySaysWhatItRan(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("job", "[ $1 -le 1 ]")
	u.runStages(fourCores, "{estimate: 1s, sweep: {n: 1..3}, inputs: [job], command: 'sh job {{n}}'}").exits(1)
	u.run(1, "retry", "1", "--refresh-inputs").says("This retry runs 2 tasks", "have not changed")
	u.wantInputsVersions(1, 1, 1)
	u.write("job", "[ $1 -le 2 ]")
	u.run(1, "retry", "1", "--refresh-inputs").says("uses version 2", "keeps the results of 1 task")
	u.write("job", "true")
	u.run(0, "retry", "1", "--refresh-inputs").says("This retry runs 1 task", "uses version 3")
	u.write("job", "echo newer")
	u.run(0, "retry", "1", "--refresh-inputs").says("This retry runs nothing", "run the application anew")
	u.wantInputsVersions(1, 2, 3)
}

func TestADeadlineIsNotMetWhenNoTaskIsDone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runStages(fourCores, "{estimate: 1s, deadline: 1h, sweep: {n: 1..16}, max_failures: 100%, command: 'false'}")
	if status := decode[api.Status](run.exits(1)); *status.DeadlineMet {
		t.Errorf("the status is %+v", status)
	}
	u.run(0, "status", "1").says("not met: 16 tasks failed")
}

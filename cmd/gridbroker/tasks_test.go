//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// listedTask is an item of `tasks --json`.
type listedTask struct {
	api.Task
	Parameters map[string]string `json:"parameters"`
}

func (u *user) tasks(args ...string) []listedTask {
	u.Helper()
	return decode[[]listedTask](u.run(0, slices.Concat([]string{"tasks", "1", "--json"}, args)...))
}

func (u *user) wantTasks(args, want string) {
	u.Helper()
	var names []string
	for _, task := range u.tasks(strings.Fields(args)...) {
		names = append(names, strings.TrimPrefix(fmt.Sprint(task.Stage, "/", task.Index), "/"))
	}
	if got := strings.Join(names, " "); got != want {
		u.Errorf("tasks %s lists %q, want %q", args, got, want)
	}
}

func TestTasksAreListedByStateParameterAndName(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("app.yaml", `
stages:
- {name: fit, sweep: {model: [small, "big, wide"], seed: 1..3}, script: "test $PARAM_seed != 2 || { echo diverged >&2; exit 3; }"}
- {name: sum, after: [fit], command: "true"}
`)
	u.run(1, "run", "app.yaml", "--out", "out").says("2 of 7 tasks failed")
	for args, want := range map[string]string{
		"--state failed":  "fit/2 fit/5",
		"--state waiting": "sum/1",
		"--state .local/state/gridbroker --state failed": "fit/2 fit/5",
		"--state running":                     "",
		"--state done --where model=small":    "fit/1 fit/3",
		"--where seed=1 --where seed=3":       "fit/1 fit/3 fit/4 fit/6",
		"sum fit/2,4-5":                       "fit/2 fit/4 fit/5 sum/1",
		"fit/4-6 --state done --where seed=3": "fit/6",
	} {
		u.wantTasks(args, want)
	}
	failed := u.tasks("--state", "failed", "--where", "model=big, wide")
	if len(failed) != 1 || failed[0].Parameters["seed"] != "2" || failed[0].Site == "" || failed[0].Job == "" || len(failed[0].Nodes) != 1 || failed[0].PeakMemory == 0 {
		t.Errorf("the failed task is listed as %+v", failed)
	}
	u.run(0, "tasks", "1").says("TASK   model      seed  STATE", "fit/5  big, wide  2     failed", "exit code 3: diverged", "sum/1  waiting")
	u.run(2, "tasks", "1", "--state", "faild").says(`did you mean "failed"`)
	u.run(2, "tasks", "1", "--where", "sead=1").says(`no parameter "sead"`, `"seed"`)
	u.run(2, "tasks", "1", "3").says("as in fit/3")
	u.run(0, "__complete", "tasks", "1", "--where", "seed=").says("seed=3")
	u.run(0, "__complete", "tasks", "1", "su").says("sum/1")
}

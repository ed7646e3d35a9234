//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestSingleTasksAreCancelledAndRetriedWhileTheOthersGoOn(t *testing.T) {
	t.Parallel()
	sideBySide(t, slices.Collect(maps.Keys(places)), func(t *testing.T, name string) {
		p := places[name](t)
		length := p.uniqueLength()
		run := p.startRun(fmt.Sprintf(`
sweep: {n: 1..3}
estimate: 5m
retries: 1
max_failures: 0
script: |
  echo began; echo half > left
  sleep %s$PARAM_n &
  until test -e %s; do sleep 0.1; done
  kill $!
`, length, p.path("go")))
		// The task may start before its site has learned from the manager where.
		var running listedTask
		p.poll("a running task's job and node", func() bool {
			running = p.tasks("--state", "running")[0]
			return running.Job != "" && len(running.Nodes) > 0
		})
		if running.Site == "" || len(running.Nodes) != 1 {
			t.Errorf("a running task is listed as %+v", running)
		}
		first, second, third := strconv.Itoa(running.Index), strconv.Itoa(running.Index%3+1), strconv.Itoa((running.Index+1)%3+1)
		p.waitFor("its process", func() bool { return len(sleepers(length+first)) == 1 })
		p.run(0, "retry", "1", first).says("Did not retry task "+first, "cancel it first")

		p.run(0, "cancel", "1", first).says("Cancelled task " + first)
		p.poll("the cancellation", func() bool { return p.status().Tasks.Failed == 1 })
		if left := sleepers(length + first); len(left) > 0 {
			t.Errorf("left running: %v", left)
		}
		p.wantTasks("--state cancelled", first)
		p.run(0, "fetch", "1", "--out", "early")
		p.wantFile("early/tasks/"+first+"/stdout", "began\n")
		p.wantFile("early/tasks/"+first+"/left", "half\n")

		p.run(0, "retry", "1", first).says("Queued task " + first + " again")
		p.run(0, "cancel", "1", second)
		p.poll("the second cancellation", func() bool { return p.status().Tasks.Failed == 1 })
		p.write("go", "")
		run.exits(1).says("1 task failed: cancelled on request")
		if tasks := p.tasks(third); tasks[0].Attempts != 1 || tasks[0].State != api.TaskDone {
			t.Errorf("the task that was left alone is %+v", tasks[0])
		}
		p.run(0, "retry", "1", "1-3").says("Queued task "+second+" again", "done already")
		p.wantTasks("--state done", "1 2 3")
	})
}

func TestOnlyTheOwnerAndAnAdminSteerTasks(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local=false")
	owner, other := broker.member("lab-a"), broker.member("lab-b")
	broker.agentFor("s", "").waitToHear("connected to the broker")
	owner.write("app.yaml", "{sweep: {n: 1..4}, estimate: 5m, command: sleep 600}")
	owner.run(0, "submit", "app.yaml")
	for _, command := range []string{"tasks 1", "cancel 1 2", "retry 1 2"} {
		other.run(2, strings.Fields(command)...).says("there is no application")
	}
	owner.run(2, "cancel", "1", "2", "5").says("no task 5")
	owner.wantTasks("--state cancelled", "")
	owner.poll("each task to be listed as running or waiting", func() bool {
		return len(owner.tasks("--state", "running"))+len(owner.tasks("--state", "waiting")) == 4
	})
	broker.run(0, "cancel", "1", "2")
	owner.poll("the cancellation", func() bool { return owner.status().Tasks.Failed == 1 })
	broker.run(0, "retry", "1", "2").says("Queued task 2 again")
	owner.run(0, "cancel", "1")
}

func TestARunTellsWhatItsTasksUsedAndWhatTheRestCost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", "sites: [{name: s, clusters: [{name: c, cores_per_node: 8, memory: 8G, price: 3600}]}]")
	run := u.runApp(`
sweep: {n: 1..2}
resources: {cores: 4, memory: 4G}
script: dd if=/dev/zero of=/dev/null bs=150M count=1; sleep 1.1
`).exits(0)
	status := decode[api.Status](run)
	if len(status.Oversized) != 1 || status.Oversized[0].Cost.Float() < 0.74*status.Spent.Float() || *status.Oversized[0].Cost > status.Spent {
		t.Fatalf("of %s credits, the advice is %+v", status.Spent, status.Oversized)
	}
	u.run(0, "status", "1").says("asked for 4 cores and 4 GiB of memory", "resources: {cores: 1, memory: 256M}")
	table, err := os.ReadFile(u.path("out/results.csv"))
	u.must(err)
	task := u.tasks("1")[0]
	if task.PeakMemory < 145*units.MiB || task.CPUTime == 0 || !strings.Contains(string(table), fmt.Sprintf(",%d,", int64(task.PeakMemory))) {
		t.Errorf("a task used %+v, and the table is\n%s", task.Usage, table)
	}
}

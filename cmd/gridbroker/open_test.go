//go:build linux

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// open makes the user's first application, an open one.
func (p place) open(flags ...string) {
	p.Helper()
	if id := p.run(0, slices.Concat([]string{"open"}, p.flags, flags)...).stdout.String(); id != "1\n" {
		p.Fatalf("open prints %q", id)
	}
}

func (u *user) startExec(words ...string) *command {
	return u.start(append([]string{"exec", "1"}, words...)...)
}

func (c *command) passesOn(stdout, stderr string) {
	c.Helper()
	if c.stdout.String() != stdout || c.stderr.String() != stderr {
		c.Errorf("%v prints %q and %q, want %q and %q", c.Args[1:], c.stdout.String(), c.stderr.String(), stdout, stderr)
	}
}

func TestExecPassesOnOutputAndExitCodesAtEveryKindOfSite(t *testing.T) {
	t.Parallel()
	sideBySide(t, slices.Sorted(maps.Keys(places)), func(t *testing.T, name string) {
		p := places[name](t)
		p.open("--budget", "5")
		p.write("data", "sent")
		p.startExec("--", "sh", "-c", "echo out; echo err >&2; exit 7").exits(7).passesOn("out\n", "err\n")
		p.startExec("--", "echo", "{{kept}} $HOME").exits(0).passesOn("{{kept}} $HOME\n", "")
		p.startExec("--inputs", "data", "--", "cp", "data", "copy").exits(0).passesOn("", "")
		if status := p.status(); !status.Open || status.Paused || status.Tasks != (api.TaskCounts{Total: 3, Done: 2, Failed: 1}) {
			t.Errorf("while it is open: %+v", status)
		}
		p.settled(decode[api.Status](p.run(1, "close", "1", "--out", "out", "--json")))
		if p.read("out/tasks/3/copy") != "sent" || !strings.Contains(p.read("out/results.csv"), "cp data copy,3,done") {
			t.Errorf("the results are\n%s", p.read("out/results.csv"))
		}
		p.startExec("--", "true").exits(2).says("has been closed")
	})
}

func TestManyExecsWaitAtOnceAndShareLeases(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	p.open()
	gates := []*command{p.startExec("--here", "--", "sh", "-c", "echo waiting; until [ -e go ]; do sleep 0.1; done; echo on")}
	// Output comes while the task still runs.
	gates[0].waitToHear("waiting")
	var execs []*command
	for i := range 24 {
		execs = append(execs, p.startExec("--here", "--", "sh", "-c", fmt.Sprintf("echo %d | tee made-%[1]d", i)))
	}
	for i, exec := range execs {
		exec.exits(0).passesOn(fmt.Sprintln(i), "")
		if p.read(fmt.Sprint("made-", i)) != fmt.Sprintln(i) {
			t.Errorf("task %d has not run in place", i)
		}
	}
	// It needs the whole node, and so the end of every other lease.
	wide := p.startExec("--cores", "2", "--", "printenv", "GRIDBROKER_CORES")
	p.waitFor("the wide task", func() bool { return p.status().Tasks.Total == 26 })
	closing := p.start("close", "1", "--json")
	p.waitFor("the close", func() bool { return !p.status().Open })
	p.write("go", "")
	gates[0].exits(0).passesOn("waiting\non\n", "")
	wide.exits(0).passesOn("2\n", "")
	if status := decode[api.Status](closing.exits(0)); status.Tasks.Done != 26 || status.Held != 0 {
		t.Errorf("it ends as %+v", status)
	}
	if leases := decode[api.Receipt](p.run(0, "receipt", "1", "--json")).Leases; len(leases) > 10 {
		t.Errorf("26 tasks took %d leases", len(leases))
	}
}

func TestExecExits3WhenTheBudgetEndsAndGoesOnAfterAmend(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	// That pays for about two seconds.
	p.open("--budget", "0.0006")
	p.startExec("--estimate", "1h", "--", "true").exits(3).says("out of budget", "gridbroker amend 1 --budget ")
	p.startExec("--", "sleep", "600").exits(3).says("out of budget")
	if status := p.status(); status.State != api.OutOfBudget || status.Spent == 0 || status.Spent > *status.Budget || status.Tasks.Unfinished() > 0 {
		t.Errorf("out of money: %+v", status)
	}
	p.run(0, "amend", "1", "--budget", "1")
	p.startExec("--", "echo", "on").exits(0).passesOn("on\n", "")
	p.run(1, "close", "1").says("2 of 3 tasks failed")
}

func TestKillingExecCancelsItsTaskAndTheForgottenApplicationComesToRest(t *testing.T) {
	t.Parallel()
	sideBySide(t, []string{"builtin", "shared"}, func(t *testing.T, name string) {
		p := places[name](t)
		p.open()
		length := p.uniqueLength()
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			exec := p.startExec("--", "sh", "-c", "echo began; exec sleep "+length)
			// It then knows which task is its own.
			exec.waitToHear("began")
			p.poll("the task", func() bool { return len(sleepers(length)) == 1 })
			p.must(exec.Process.Signal(signal))
			exec.end()
			// No command runs meanwhile, which could do the work of the broker.
			p.poll("the task's end", func() bool { return len(sleepers(length)) == 0 })
		}
		if name == "builtin" {
			p.poll("the broker's end", func() bool { return len(p.processes()) == 0 })
		}
		p.poll("the leases' end", func() bool { return p.status().OpenLeases == 0 })
		p.run(0, "tasks", "1").says("cancelled on request", "no longer waited for it")
		p.startExec("--", "true").exits(0)
		p.run(0, "cancel", "1")
	})
}

func TestExecRidesOutTheDeathOfItsBroker(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	p.open()
	exec := p.startExec("--here", "--", "sh", "-c", "echo ran >> runs; until [ -e go ]; do sleep 0.1; done; echo over")
	p.waitFor("the task", func() bool { return p.read("runs") != "" })
	if p.kill(func(p process) bool { return slices.Contains(p.args, "background-broker") }) != 1 {
		t.Fatal("there is not one broker")
	}
	p.write("go", "")
	if exec.exits(0); exec.stdout.String() != "over\n" || p.read("runs") != "ran\n" {
		t.Errorf("it ran %q, and printed %q", p.read("runs"), exec.output())
	}
	p.run(0, "close", "1")
}

func TestATaskWhoseFolderNoSiteSeesFailsAlone(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local=false")
	p := place{user: broker.member("lab-a")}
	broker.agentFor("s", "")
	p.open()
	p.startExec("--here", "--", "true").exits(1).says("no cluster can take the task: at s,")
	if got := p.startExec("--", "seq", "100000").exits(0).stdout.String(); strings.Count(got, "\n") != 100_000 {
		t.Errorf("of a long output, %d bytes have come", len(got))
	}
	p.run(1, "close", "1")
}

func TestMistakesWithOpenApplicationsNameTheirCause(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	p.open()
	p.run(2, "exec", "", "--", "true").says("gridbroker open")
	p.run(2, "exec", "1", "true").says("then -- and the command")
	p.startExec("--memory", "lots", "--", "true").exits(2).says("--memory")
	p.startExec("--cores", "64", "--", "true").exits(2).says("needs 64 cores of one node, and a node has 2")
	p.startExec("--parent", "1", "--", "true").exits(2).says("not the parent")
	p.run(2, "retry", "1").says("is open")
	if status := decode[api.Status](p.run(0, "close", "1", "--out", "out", "--json")); status.Tasks.Total != 0 || status.Spent != 0 {
		t.Errorf("with no task it ends as %+v", status)
	}
	p.run(0, "close", "1")
	p.run(0, "run", "--", "true")
	p.run(2, "exec", "2", "--", "true").says("got all its tasks at the start")
	p.run(0, "open")
	p.run(127, "exec", "3", "--", "no-such-program").says("not found")
	p.run(0, "cancel", "3")
	p.run(2, "exec", "3", "--", "true").says("takes no more tasks")
}

func TestAProgramAddsTasksWithTheirOwnStdinAndEnvAndTheDashboardShowsThem(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve()
	p := place{user: broker.member("lab")}
	p.open()
	visitor := p.logIn(broker.url, p.read("token"), 200)
	visitor.get("/applications/1", 200)
	visitor.get("/applications/1/tasks", 200)

	program := client.New(client.Options{URL: broker.url, Token: strings.TrimSpace(p.read("token"))})
	task := api.NewTask{Command: []string{"sh", "-c", `cat; echo "$WORD" # <b>`}, Stdin: []byte("in\x00"), Env: map[string]string{"WORD": "{{word}}"}}
	added, err := program.AddTasks(t.Context(), "1", api.TaskBatch{Key: "k", Watcher: "w", Tasks: []api.NewTask{task}})
	p.must(err)
	var ended api.EndedTasks
	p.waitFor("the task's end", func() bool {
		ended, err = program.WatchTasks(t.Context(), "1", api.TaskWatch{Watcher: "w", Tasks: []api.TaskRange{added}})
		p.must(err)
		return len(ended.Tasks) > 0
	})
	if files := ended.Tasks[0].Files; len(files) != 1 || string(files[0].Content) != "in\x00{{word}}\n" {
		t.Errorf("it ends as %+v", ended.Tasks[0])
	}
	for _, path := range []string{"/applications/1/tasks", "/applications/1/tasks?q=%3Cb%3E&sort=command", "/applications/1/tasks/1"} {
		if page := visitor.get(path, 200); !strings.Contains(page, "# &lt;b&gt;") {
			t.Errorf("%s lacks the command:\n%s", path, page)
		}
	}
	p.run(0, "close", "1")
}

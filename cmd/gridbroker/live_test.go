//go:build linux

package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/gridbroker/gridbroker/broker/api"
)

// awaitFile is shell text for a function that waits for a file in the task's folder, and removes it.
const awaitFile = `await() { until [ -e $1 ]; do sleep 0.05; done; rm $1; }; `

func (c *command) prints(stdout string) *command {
	c.Helper()
	if got := c.stdout.String(); got != stdout {
		c.Errorf("%v prints %d bytes, want %d: %.200q, want %.200q\n%s", c.Args[1:], len(got), len(stdout), got, stdout, c.stderr.String())
	}
	return c
}

func TestRunningTaskCanBeFollowedAndEntered(t *testing.T) {
	t.Parallel()
	sideBySide(t, slices.Collect(maps.Keys(places)), func(t *testing.T, name string) {
		p := places[name](t)
		run := p.startRun(`{estimate: 5m, env: {HISTFILE: history, COLOUR: blue}, script: '` + awaitFile +
			`echo first; echo warning >&2; echo made >own; await more; seq 200000; await end; printf last'}`)
		follow := p.start("logs", "1", "1", "--follow")
		follow.waitToHear("warning")
		p.run(0, "logs", "1", "1").prints("first\n").says("warning", "running")

		script, input := p.piped("shell", "1", "1")
		fmt.Fprint(input, "cat own; echo $COLOUR $GRIDBROKER_TASK; echo oops >&2; touch more; exit 7\n")
		script.exits(7).prints("made\nblue 1\n").says("oops")
		follow.waitToHear("\n200000\n")

		shell, length := p.onTerminal("shell", "1", "1"), p.uniqueLength()
		shell.shows("[task 1 on ").types("stty size; echo $TERM\r").shows("30 100").shows("vt100")
		p.must(pty.Setsize(shell.keys, &pty.Winsize{Rows: 40, Cols: 120}))
		shell.types("until [ \"$(stty size)\" = '40 120' ]; do sleep 0.05; done; echo re''sized\r").shows("resized")
		shell.types("sleep " + length + "\r")
		p.waitFor("the sleep", func() bool { return len(sleepers(length)) == 1 })
		shell.types("\x03").shows("^C").shows("[task 1 on ").types("echo code $?; exit 0\r").shows("code 130").exits(0)
		if shell.isRaw() {
			t.Error("the terminal is left raw")
		}

		// What a shell leaves running in the task's folder neither fails the task nor outlives it.
		last := p.onTerminal("shell", "1", "1")
		last.shows("[task 1 on ").types(fmt.Sprintf("(setsid sleep %s &); env -i sleep %[1]s >&2 & touch end\r", length))
		last.shows("the task has ended").exits(1)
		follow.exits(0).prints("first\n" + numbers(200000) + "last")
		run.exits(0)
		if left := sleepers(length); len(left) > 0 {
			t.Errorf("left running: %v", left)
		}
		p.wantFile("out/tasks/1/stderr", "warning\n")
		if files, _ := os.ReadDir(p.path("out/tasks/1")); len(files) != 3 {
			t.Errorf("the results are %v, want own, stdout and stderr", files)
		}
		p.run(2, "shell", "1", "1").says("its state is done")
	})
}

func TestFollowWaitsForItsTaskAndAnnouncesEachAttempt(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	run := p.startRun(`
stages:
  - {name: before, script: '` + awaitFile + `await go'}
  - {name: after, after: [before], retries: 1, script: '` + awaitFile + `echo try $GRIDBROKER_ATTEMPT; await go; echo end $GRIDBROKER_ATTEMPT; [ $GRIDBROKER_ATTEMPT = 2 ]'}`)
	follow := p.start("logs", "1", "after/1", "--follow")
	follow.waitToHear("waits for its turn")
	p.run(2, "shell", "1", "after/1").says("its state is waiting")
	p.start("shell", "1", "before/1", "--", "touch", "go").end()
	for _, attempt := range []string{"try 1", "try 2"} {
		follow.waitToHear(attempt)
		p.start("shell", "1", "after/1", "--", "touch", "go").end()
	}
	follow.exits(0).prints("try 1\nend 1\ntry 2\nend 2\n").says("attempt 2, at s")
	run.exits(0)
}

func TestFollowTakesWhatItMissedFromTheResult(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	run := p.startRun(`script: '` + awaitFile + `seq 1000; await end; seq 1001 300000; echo bye >&2'`)
	follow := p.start("logs", "1", "1", "--follow")
	follow.waitToHear("\n1000\n")
	// A reader that has stopped does not hold up the task.
	p.must(follow.Process.Signal(syscall.SIGSTOP))
	p.start("shell", "1", "1", "--", "touch", "end").end()
	run.exits(0)
	p.must(follow.Process.Signal(syscall.SIGCONT))
	follow.exits(0).prints(numbers(300000)).says("bye")
}

func TestFollowRepeatsNothingAfterACheckpoint(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	p.write("grid.yaml", "sites: [{name: s, limits: {walltime: 12s}, clusters: [{name: c, cores_per_node: 1}]}]")
	run := p.startRun(`
checkpoint: {files: [state], signal: USR1, grace: 6s}
script: |
  if [ -e state ]; then seq 5001 6000; sleep 1; seq 6001 7000; exit; fi
  trap 'echo saved >state; exit' USR1
  seq 5000
  while sleep 0.1; do :; done`)
	p.run(0, "logs", "1", "1", "--follow").prints(numbers(7000))
	run.exits(0)
}

func TestFollowOutlivesItsBrokerAndAShellItsAgent(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local=false")
	p, agent := place{user: broker.member("lab-a")}, broker.agentFor("s", "")
	run := p.startRun(`script: '` + awaitFile + `seq 5000; await go; seq 5001 9000; await end'`)
	follow := p.start("logs", "1", "1", "--follow")
	follow.waitToHear("\n5000\n")
	broker.crash()
	broker.again("--local=false")
	p.poll("a shell", func() bool { return p.start("shell", "1", "1", "--", "touch", "go").end() == 0 })
	follow.waitToHear("\n9000\n")

	shell, input := p.piped("shell", "1", "1")
	fmt.Fprintln(input, "kept=yes; echo set")
	shell.waitToHear("set")
	agent.crash()
	fmt.Fprintln(input, "echo $kept")
	agent.start("agent", "--site", "site.yaml")
	shell.waitToHear("yes")
	fmt.Fprintln(input, "touch end")
	shell.exits(1).prints("set\nyes\n")
	follow.exits(0).prints(numbers(9000))
	run.exits(0)
}

func TestShellServesScriptsAndEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	run := p.startRun(`script: '` + awaitFile + `await end'`)

	copied, input := p.piped("shell", "1", "1", "--", "cat")
	content := strings.Repeat("\x00\x03\x04\r\n\xff", 400_000)
	_, err := io.WriteString(input, content)
	p.must(err)
	p.must(input.Close())
	copied.exits(0).prints(content)
	p.run(127, "shell", "1", "1", "--", "no-such-program").says("not found")
	p.run(2, "shell", "1").says("TASK is missing")
	p.run(2, "shell", "1", "1", "ls").says("put -- before it")
	p.run(2, "shell", "1", "1", "--cores", "2").says("--cores is for a shell on a new lease")
	p.run(2, "shell", "1", "2").says("no task 2")

	length := p.uniqueLength()
	killed, input := p.piped("shell", "1", "1")
	fmt.Fprintf(input, "(setsid sleep %s &); sleep %[1]s\n", length)
	p.waitFor("both sleeps", func() bool { return len(sleepers(length)) == 2 })
	killed.crash()
	p.waitFor("the end of both", func() bool { return len(sleepers(length)) == 0 })
	p.start("shell", "1", "1", "--", "touch", "end").end()
	run.exits(0)
}

func TestOnlyTheOwnerAndAnAdminReachATaskAndASiteCanForbidShells(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local=false")
	owner, other, admin := place{user: broker.member("lab-a")}, broker.member("lab-b"), broker.guest("--admin")
	broker.agentFor("closed", "shells: false")
	owner.startRun(`script: 'echo secret; sleep 600'`)
	for _, u := range []*user{owner.user, admin} {
		u.start("logs", "1", "1", "--follow").waitToHear("secret")
		u.run(2, "shell", "1", "1", "--", "true").says("closed", "forbids shells")
	}
	other.run(2, "logs", "1", "1", "--follow").prints("").says("no application")
	other.run(2, "shell", "1", "1").says("no application")
	other.run(2, "shell").says("closed/c", "forbids shells")

	broker.agentFor("open", "")
	shell, input := other.piped("shell", "--budget", "1")
	fmt.Fprintln(input, "echo at $GRIDBROKER_SITE")
	shell.waitToHear("at open")
	other.run(0, "why", "2").says("forbids shells")
	admin.run(0, "shell", "2", "1", "--", "echo", "inside").prints("inside\n")
	owner.run(2, "shell", "2", "1", "--", "true").says("no application")
	input.Close()
	shell.exits(0)
}

func TestShellOnALeaseIsBilledUntilItsUserLeaves(t *testing.T) {
	t.Parallel()
	sideBySide(t, slices.Collect(maps.Keys(places)), func(t *testing.T, name string) {
		p := places[name](t)
		p.write("data.txt", "forty-two")
		shell := p.onTerminal(append([]string{"shell", "--cores", "2", "--budget", "0.5", "--inputs", "data.txt"}, p.flags...)...)
		shell.shows("2 credits an hour").shows("The money lasts 1").shows("[lease on ")
		shell.types("echo $GRIDBROKER_CORES $(cat data.txt) | tee made\r").shows("2 forty-two")
		shell.types("exit 4\r").shows("and cost ").shows("fetch 1").exits(4)
		receipt := decode[api.Receipt](p.run(0, "receipt", "1", "--json"))
		if receipt.State != api.Done || receipt.Held != 0 || len(receipt.Leases) != 1 || receipt.Spent == 0 || receipt.Spent >= receipt.Leases[0].Hold {
			t.Errorf("got %+v", receipt)
		}
		shell.says(receipt.Spent.String() + " credits")
		p.run(0, "fetch", "1", "--out", "out")
		p.wantFile("out/tasks/1/made", "2 forty-two\n")
		p.run(2, "retry", "1").says("is interactive")
	})
}

func TestShellOnALeaseEndsWithItsMoneyOrItsWalltime(t *testing.T) {
	t.Parallel()
	limits := map[string]struct {
		flags    []string
		exitCode int
		state    api.State
	}{
		// At a credit an hour, this buys 14.4 seconds.
		"money":    {[]string{"--budget", "0.004"}, 3, api.OutOfBudget},
		"walltime": {[]string{"--budget", "1", "--walltime", "14.4s"}, 1, api.Failed},
	}
	sideBySide(t, slices.Collect(maps.Keys(limits)), func(t *testing.T, limit string) {
		test := limits[limit]
		p := places["builtin"](t)
		shell, _ := p.piped(slices.Concat([]string{"shell"}, test.flags, p.flags)...)
		shell.exits(test.exitCode).says("the "+limit+" ends in", "and cost 0.004 credits", "its "+limit)
		if receipt := decode[api.Receipt](p.run(0, "receipt", "1", "--json")); receipt.State != test.state || len(receipt.Leases) != 1 {
			t.Errorf("got %+v", receipt)
		}
		p.run(3, append([]string{"shell", "--budget", "0.00001"}, p.flags...)...).says("shortest lease costs")
		p.run(2, append([]string{"shell", "--cores", "64"}, p.flags...)...).says("no cluster")
	})
}

func TestShellOnALeaseEndsWhenItsCommandIsKilled(t *testing.T) {
	t.Parallel()
	sideBySide(t, []string{"builtin", "shared"}, func(t *testing.T, name string) {
		p := places[name](t)
		length := p.uniqueLength()
		shell := p.start(slices.Concat([]string{"shell"}, p.flags, []string{"--", "sleep", length})...)
		p.waitFor("the sleep", func() bool { return len(sleepers(length)) == 1 })
		shell.crash()
		p.waitFor("the end of the sleep", func() bool { return len(sleepers(length)) == 0 })
		p.poll("the bill", func() bool { status := p.status(); return status.State.Ended() && status.AtRest() })
	})
}

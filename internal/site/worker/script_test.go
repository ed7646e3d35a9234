package worker_test

import (
	"os/user"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestAScriptStopsAtItsFirstFailure(t *testing.T) {
	t.Parallel()
	for text, reason := range map[string]string{
		"no-such-program > table\necho finished": "exit code 127",
		"(exit 3) | cat\necho finished":          "exit code 3",
		"yes | head -n 0\necho finished":         "exit code 141; a program wrote to a pipe whose reader had ended",
		"#!/no/such/shell\necho finished":        `"/no/such/shell" is not found on the site`,
	} {
		l := newLease(t, script(text))
		if got := l.files(l.runOne(wire.EventFailed, reason))["stdout"]; got != "" {
			t.Errorf("%q went on, and printed %q", text, got)
		}
	}
}

func TestAScriptRunsUnderTheProgramThatItNames(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"parts=(a b c); echo ${parts[1]}":                      "b\n",
		"set +e; false; echo on":                               "on\n",
		"#!/bin/sh\nfalse; echo as written":                    "as written\n",
		"#! /usr/bin/env bash\nparts=(a b); echo ${parts[0]}":  "a\n",
		"#!" + needs.Program(t, "awk") + " -f\nBEGIN{print 7}": "7\n",
		"#!/bin/sh\ncat \"$(dirname \"$0\")/module\"":          "beside the script",
	} {
		l := newLease(t, script(text))
		l.addInput("module", 0o644, "beside the script")
		if got := l.files(l.runOne(wire.EventSucceeded, ""))["stdout"]; got != want {
			t.Errorf("%q prints %q, want %q", text, got, want)
		}
	}
}

func TestTheFileOfAScriptIsNoOutput(t *testing.T) {
	t.Parallel()
	l := newLease(t, script("#!/bin/sh\ntouch .own", ".*"))
	if files := l.files(l.runOne(wire.EventSucceeded, "")); len(files) != 1 {
		t.Errorf("it returns %q", files)
	}
}

func TestFunctionsAndLimitsOfTheSetupReachTheTask(t *testing.T) {
	t.Parallel()
	const report = `module load gcc; ulimit -Sn; ulimit -Hn; ulimit -St; umask`
	for _, program := range []wire.Program{script(report), words("bash", "-c", report), script("#!/usr/bin/env bash\n" + report)} {
		program.Setup = "ulimit -n 200; ulimit -Sn 100; umask 027; IFS=0"
		l := newLease(t, program)
		l.mailbox()
		l.contract.Setup = `module() { echo "loaded $2"; }; export -f module; ulimit -St 500`
		if got := l.files(l.runOne(wire.EventSucceeded, ""))["stdout"]; got != "loaded gcc\n100\n200\n500\n0027\n" {
			t.Errorf("%+v prints %q", program, got)
		}
	}
}

func TestAMissingProgramIsExplainedAfterASetupWithLimits(t *testing.T) {
	t.Parallel()
	l := newLease(t, wire.Program{Command: []string{"./absent"}, Setup: "ulimit -Sn 100"})
	l.mailbox()
	l.runOne(wire.EventFailed, "list it under inputs")
}

func TestATaskKnowsItsAccountThoughTheWorkerWasNotTold(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("printenv", "USER", "LOGNAME", "HOME"))
	l.wrapper = []string{"env", "-i"}
	account, err := user.Current()
	l.must(err)
	if got := l.files(l.runOne(wire.EventSucceeded, ""))["stdout"]; got != account.Username+"\n"+account.Username+"\n"+account.HomeDir+"\n" {
		t.Errorf("it prints %q", got)
	}
}

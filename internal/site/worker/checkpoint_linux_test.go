package worker_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// ready tells the test that the task can be stopped, and spin keeps it going.
	ready = `echo $$ > ~/ready; `
	spin  = `while :; do sleep 0.02; done`
	// longGrace is never used up by a task that saves and exits, even on a busy machine.
	longGrace = time.Minute
)

func saving(text string, grace time.Duration, files ...string) wire.Program {
	program := script(text)
	program.Checkpoint = &api.Checkpoint{Files: files, Signal: "USR1", Grace: units.Seconds(grace)}
	return program
}

// stopWhenReady runs one task until it is ready, and gives what the lease's stop makes of it.
func (l *lease) stopWhenReady(from wire.Checkpoint) wire.Event {
	l.Helper()
	l.startWhenReady(from)
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.expectEnd(wire.EndStopped, "")
	return l.expect(1, wire.EventInterrupted, "")
}

func (l *lease) startWhenReady(from wire.Checkpoint) (home string) {
	home = l.mailbox()
	l.feedFrom(from)
	l.start()
	l.awaitLine(home, "ready")
	return home
}

func (l *lease) feedFrom(from wire.Checkpoint) {
	l.create()
	l.must(l.folder.Feed(record.Feed{Tasks: []wire.Task{{Ticket: 1, Index: 1, Attempt: 1, Checkpoint: from}}}))
}

// elsewhere gives a lease at another site, whose cache has a checkpoint of this one.
func (l *lease) elsewhere(saved wire.Checkpoint, program wire.Program) *lease {
	l.Helper()
	file, err := l.folder.OpenFile(saved.Checksum)
	l.must(err)
	defer file.Close()
	other := newLease(l.TB, program)
	l.must(other.spool.PutInput(saved.Checksum, 0, file))
	return other
}

// stateIn gives what the next attempt would find in some files, or nothing if there is no checkpoint.
func (l *lease) stateIn(saved wire.Checkpoint, files string) string {
	l.Helper()
	if saved.Checksum == "" {
		return ""
	}
	next := l.elsewhere(saved, saving("cat "+files+" > found", longGrace, "none"))
	next.feedFrom(saved)
	next.start()
	return strings.Join(strings.Fields(next.files(next.expect(1, wire.EventSucceeded, ""))["found"]), " ")
}

func TestOnlyAWholeCheckpointIsTaken(t *testing.T) {
	t.Parallel()
	// The cases mostly wait, so they run at once however few the cores.
	var running sync.WaitGroup
	const saves = `trap 'sleep 0.1; echo whole > a; exit 0' USR1; ` + ready + spin
	for name, test := range map[string]struct {
		script, files string
		grace         time.Duration
		// want is empty for no checkpoint.
		want string
	}{
		"the script saves":                 {script: saves, want: "whole"},
		"a program under the script saves": {script: `./saver; echo next line > a`, want: "whole"},
		"under two wrappers and in a pipe": {script: `sh -c './saver; echo next line > a' | tee log; echo next line > a`, want: "whole"},
		"under a script that cleans up":    {script: `trap 'echo bye' EXIT; ./saver; echo next line > a`, want: "whole"},
		"under timeout":                    {script: `timeout 600 ./saver; echo next line > a`, want: "whole"},
		"through a pipe to a helper":       {script: `bash -c "trap 'echo whole; exit 0' USR1; ` + strings.ReplaceAll(ready, "$", `\$`) + spin + `" | { cat; sleep 0.3; } > a`, want: "whole"},
		"it saves and exits with 99":       {script: `trap 'echo whole > a; exit 99' USR1; ` + ready + spin, want: "whole"},
		"it saves and dies of the signal":  {script: `trap 'echo whole > a; trap - USR1; kill -USR1 $$' USR1; ` + ready + spin, want: "whole"},
		"it saves and goes on":             {script: `trap 'echo whole > a' USR1; ` + ready + spin, grace: 20 * time.Second, want: "whole"},
		"it ignores the signal":            {script: `trap '' USR1; echo whole > a; ` + ready + `sleep 600`, want: "whole"},
		"it would die of the signal":       {script: `echo whole > a; ` + ready + `sleep 600`, want: "whole"},
		"it ends a save that it had begun": {script: `{ echo half; ` + ready + `sleep 0.5; echo rest; } > a; sleep 600`, want: "half rest"},
		"it ends a save of two files":      {script: `sleep 6; echo new > a; ` + ready + `sleep 0.3; echo new > b; sleep 600`, files: "a b", want: "new new"},

		"it crashes as it saves":          {script: `trap 'echo half > a; exit 1' USR1; ` + ready + spin},
		"its program crashes as it saves": {script: `bash -c "trap 'echo half > a; kill -KILL \$\$' USR1; ` + strings.ReplaceAll(ready, "$", `\$`) + spin + `"; :`},
		"it hangs with the file open":     {script: `trap '{ echo half; sleep 600; } > a' USR1; ` + ready + spin, grace: time.Second},
		"it hangs between two writes":     {script: `trap 'echo half > a; sleep 600' USR1; ` + ready + spin, grace: 2 * time.Second},
		"it never closes the file":        {script: `exec 3> a; echo half >&3; ` + ready + `sleep 600`, grace: time.Second},
		"it hangs between two files":      {script: `echo old | tee a > b; sleep 10; echo new > a; ` + ready + `sleep 600`, files: "a b", grace: time.Second},
		"it exits without saving":         {script: `trap 'exit 0' USR1; ` + ready + spin},
		"it spoils a save that was whole": {script: `echo whole > a; trap 'echo half > a; exit 1' USR1; ` + ready + spin, want: "whole"},
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				files := cmp.Or(test.files, "a")
				l := newLease(t, saving(test.script, cmp.Or(test.grace, longGrace), strings.Fields(files)...))
				l.addInput("saver", 0o755, "#!/bin/bash\n"+saves)
				if got := l.stateIn(l.stopWhenReady(wire.Checkpoint{}).Checkpoint, files); got != test.want {
					t.Errorf("the checkpoint holds %q, want %q", got, test.want)
				}
			})
		})
	}
	running.Wait()
}

// A task that is held up inside open has emptied its file, and does not have it open yet.
func TestAFileThatWasJustEmptiedIsNoCheckpoint(t *testing.T) {
	t.Parallel()
	l := newLease(t, saving(`echo whole > a; : > a; `+ready+`sleep 600`, time.Second, "a"))
	if saved := l.stopWhenReady(wire.Checkpoint{}).Checkpoint; saved.Checksum != "" {
		t.Errorf("the empty file was taken: %+v", saved)
	}
}

func TestATaskInPartsKeepsAllThatItPrintedAndMade(t *testing.T) {
	t.Parallel()
	program := saving(`
		part=$(( $(cat state/n) + 1 ))
		seq 5000 | sed "s/^/$part /"; echo "part $part" >&2
		mkdir -p out; echo $part > out/$part; echo $part >> out/log
		[ $part != 1 ] || { echo '{"first": 1}' > "$GRIDBROKER_RESULT"; echo scratch > temporary; ln -s "$PWD/state/n" state/latest; }
		[ $part != 3 ] || { [ ! -e temporary ] && [ -w state/n ] && [ "$(cat state/latest)" = 2 ]; exit; }
		trap 'rm -f state/n; echo $part > state/n; exit 0' USR1; `+ready+spin, longGrace, "state")
	program.Outputs = []string{"out"}
	l := newLease(t, program)
	var saved wire.Checkpoint
	var printed strings.Builder
	for part := 1; part <= 3; part++ {
		l.addInput("state/n", 0o444, "0")
		for line := 1; line <= 5000; line++ {
			fmt.Fprintln(&printed, part, line)
		}
		if part < 3 {
			event := l.stopWhenReady(saved)
			if shown := l.files(event)["stdout"]; !strings.HasSuffix(shown, fmt.Sprintln(part, 5000)) || !strings.Contains(shown, "in the task's checkpoint") {
				t.Errorf("part %d shows %.200q", part, shown)
			}
			saved = event.Checkpoint
			l = l.elsewhere(saved, program)
		}
	}
	l.feedFrom(saved)
	l.start()
	event := l.expect(1, wire.EventSucceeded, "")
	files := l.files(event)
	if files["stdout"] != printed.String() || files["stderr"] != "part 1\npart 2\npart 3\n" || files["out/log"] != "1\n2\n3\n" || files["out/1"] != "1\n" || len(files) != 6 || len(event.Result) != 1 {
		delete(files, "stdout")
		t.Errorf("it left %q and %v", files, event.Result)
	}
	if l.spool.HasInput(saved.Checksum) {
		t.Error("the site keeps the checkpoint of a task that is done")
	}
}

func TestATaskGoesOnInItsSlotAfterRoutineSaves(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"it saves at the signal": `[ "$(cat a)" != 2 ] || exit 0; trap 'echo $GRIDBROKER_ATTEMPT > a; exit 0' USR1; ` + spin,
		"it saves by itself":     `[ "$(cat a)" != 2 ] || exit 0; while :; do echo $GRIDBROKER_ATTEMPT > a; sleep 0.2; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := saving(text, longGrace, "a")
			program.Checkpoint.Every = units.Seconds(time.Second)
			l := newLease(t, program)
			l.feedFrom(wire.Checkpoint{})
			l.must(l.folder.Feed(record.Feed{Last: true}))
			l.start()
			l.expectEnd(wire.EndStopped, "")
			var kinds []wire.EventKind
			for _, event := range l.journal.Events {
				kinds = append(kinds, event.Kind)
			}
			kept, _ := os.ReadDir(filepath.Join(l.folder.Folder(), "files"))
			if fmt.Sprint(kinds) != "[started saved saved succeeded]" || len(kept) > 0 {
				t.Errorf("the events are %v, and the lease keeps %v", kinds, kept)
			}
		})
	}
}

func TestTheSameStateAgainIsNoProgress(t *testing.T) {
	t.Parallel()
	program := saving(`trap 'echo same > a; exit 0' USR1; `+spin, longGrace, "a")
	program.Checkpoint.Every = units.Seconds(time.Second)
	l := newLease(t, program)
	l.runOne(wire.EventSaved, "")
	l.must(l.folder.Feed(record.Feed{Last: true}))
	l.expectEnd(wire.EndStopped, "")
	if last := l.journal.Events[2]; last.Kind != wire.EventStalled || !strings.Contains(last.Reason, "the same as before") {
		t.Errorf("%+v", last)
	}
}

func TestATaskThatWasNotSignalledFinishesInItsGrace(t *testing.T) {
	t.Parallel()
	l := newLease(t, saving(`trap '' USR1; `+ready+`sleep 1; echo done > out`, longGrace, "a"))
	l.startWhenReady(wire.Checkpoint{})
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	if files := l.files(l.expect(1, wire.EventSucceeded, "")); files["out"] != "done\n" {
		t.Error(files)
	}
}

// Slurm sends TERM to every process of a job, so the script's shell dies at once, and its program hears before the worker.
func TestAPreemptedProgramSavesThoughItsShellDies(t *testing.T) {
	t.Parallel()
	program := saving(`./saver; echo next line > a`, longGrace, "a")
	program.Checkpoint.Signal = ""
	l := newLease(t, program)
	l.addInput("saver", 0o755, "#!/bin/bash\ntrap 'trap : TERM; sleep 0.5 || :; echo whole > a; exit 0' TERM; "+ready+spin)
	saver, err := strconv.Atoi(l.awaitLine(l.startWhenReady(wire.Checkpoint{}), "ready"))
	l.must(err)
	group, err := syscall.Getpgid(saver)
	l.must(err)
	// The worker's own news is sent first, since a busy machine could keep it past the time that an exit waits for it.
	l.must(l.job.Process.Signal(syscall.SIGTERM))
	l.must(syscall.Kill(-group, syscall.SIGTERM))
	l.expectEnd(wire.EndDied, "told to stop")
	if got := l.stateIn(l.expect(1, wire.EventInterrupted, "").Checkpoint, "a"); got != "whole" {
		t.Errorf("the checkpoint holds %q", got)
	}
}

package worker_test

import (
	"archive/tar"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// huge is the content of an input that tasks share.
func huge(start string) string { return start + strings.Repeat("#", 65<<20) }

// disguisedChange writes to the file model, and then gives it back its mode and its time.
const disguisedChange = `touch -r model time; chmod u+w model; printf variant | dd of=model conv=notrunc 2>/dev/null; chmod u-w model; touch -r time model`

func TestATaskChangesOnlyItsOwnCopyOfAnInput(t *testing.T) {
	t.Parallel()
	for name, addModel := range map[string]func(*lease){
		"of a few bytes": func(l *lease) { l.addInput("model", 0o644, "model") },
		"of a megabyte":  func(l *lease) { l.addInput("model", 0o644, large("model")) },
		"in an archive":  func(l *lease) { l.addArchive(plainFile("model", 0o644)) },
		"huge, of a stage that writes to its inputs": func(l *lease) {
			l.addInput("model", 0o644, huge("model"))
			l.contract.Terms.Program.OwnCopies = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, script(`head -c 5 model; `+strings.Replace(disguisedChange, "variant", "other", 1), "time"))
			l.contract.Terms.Slots = 2
			addModel(l)
			l.feedTasks(5)
			l.start()
			for ticket := range wire.Ticket(5) {
				if got := l.files(l.expect(ticket+1, wire.EventSucceeded, ""))["stdout"]; got != "model" {
					t.Errorf("task %d read %q", ticket+1, got)
				}
			}
		})
	}
}

func TestAnInputChangedInDisguiseIsAnOutput(t *testing.T) {
	t.Parallel()
	// The first task outlasts the tick of any file system's clock.
	l := newLease(t, script(`if [ $GRIDBROKER_TASK = 1 ]; then sleep 2.1; touch more; else `+disguisedChange+`; mv next mix; fi`, "m*"))
	l.addInput("model", 0o644, "a model")
	l.addInput("mix", 0o644, "old")
	l.addInput("next", 0o644, "new")
	l.addInput("mute", 0o644, "never changed")
	l.feedTasks(3)
	l.start()
	if got := l.files(l.expect(1, wire.EventSucceeded, "")); len(got) != 1 {
		t.Errorf("task 1 left %q", got)
	}
	for _, ticket := range []wire.Ticket{2, 3} {
		if got := l.files(l.expect(ticket, wire.EventSucceeded, "")); len(got) != 2 || got["model"] != "variant" || got["mix"] != "new" {
			t.Errorf("task %d left %q", ticket, got)
		}
	}
}

func TestTasksShareAHugeInput(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`test model -ef "$HOME"/inputs/$PARAM_checksum; [ $GRIDBROKER_TASK != 2 ] || mv model ..`))
	l.contract.Terms.Slots, l.contract.Terms.Program.Parameters = 2, []string{"checksum"}
	l.environment = []string{"HOME=" + l.root}
	checksum := []string{l.addInput("model", 0o644, huge("a model")).Checksum}
	l.feed(checksum, checksum, checksum, checksum, checksum)
	l.start()
	for ticket := range wire.Ticket(5) {
		l.expect(ticket+1, wire.EventSucceeded, "")
	}
}

func TestNoResultComesFromASharedInputThatWasChanged(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"plainly":      `chmod u+w model; echo more >> model`,
		"in disguise":  disguisedChange,
		"and put back": disguisedChange + "; " + strings.Replace(disguisedChange, "variant", "a model", 1),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The reader belongs to another lease, and ends only after the change.
			reader := newLease(t, script(`echo > "$HOME/reading"; until [ -e "$HOME/changed" ]; do sleep 0.02; done`))
			mailbox := reader.mailbox()
			input := reader.addInput("model", 0o644, huge("a model"))
			reader.feedTasks(1)
			reader.start()
			reader.awaitLine(mailbox, "reading")

			writer := &lease{TB: t, root: reader.root, spool: reader.spool, contract: reader.contract}
			writer.contract.Terms.Program.Script = change
			writer.feedTasks(2)
			writer.start()
			writer.expectEnd(wire.EndInputChanged, "the input model was changed")
			reader.must(os.WriteFile(filepath.Join(mailbox, "changed"), nil, 0o600))
			reader.expectEnd(wire.EndInputChanged, "the input model was changed")
			for _, l := range []*lease{reader, writer} {
				l.expect(1, wire.EventInterrupted, "")
			}
			if reader.spool.HasInput(input.Checksum) {
				t.Error("the agent would not fetch it again")
			}
		})
	}
}

func TestADamagedFileOfTheCacheReachesNoTask(t *testing.T) {
	t.Parallel()
	for name, add := range map[string]func(*lease) string{
		"copied":           func(l *lease) string { return l.addInput("model", 0o644, "a model").Checksum },
		"shared":           func(l *lease) string { return l.addInput("model", 0o644, huge("")).Checksum },
		"shared, runnable": func(l *lease) string { return l.addInput("model", 0o755, huge("")).Checksum },
		"archive": func(l *lease) string {
			l.addArchive(tar.Header{Typeflag: tar.TypeDir, Name: "folder/"})
			return l.contract.Terms.Program.Archives[0]
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, words("true"))
			checksum := add(l)
			cached := filepath.Join(string(l.spool.Cache()), checksum)
			l.must(os.Chmod(cached, 0o644))
			file, err := os.OpenFile(cached, os.O_WRONLY, 0)
			l.must(err)
			_, err = file.WriteString("X")
			l.must(err)
			l.must(file.Close())
			l.must(os.Chmod(cached, 0o444))
			l.must(os.Chtimes(cached, spool.InputTime(), spool.InputTime()))
			l.feedTasks(1)
			l.start()
			l.expectEnd(wire.EndSiteFault, "damaged in the site's cache")
			if l.spool.HasInput(checksum) {
				t.Error("the agent would not fetch it again")
			}
		})
	}
}

func TestTasksShareNoParentFolder(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`
		test ! -e ../tmp.txt
		rm -f ../*/*.out
		echo $GRIDBROKER_TASK | tee ../tmp.txt > own.out
		touch "$HOME/$GRIDBROKER_TASK"
		until [ $(ls "$HOME" | wc -l) -ge 4 ]; do sleep 0.02; done
		cat ../tmp.txt own.out`))
	l.mailbox()
	l.contract.Terms.Slots = 4
	l.feedTasks(8)
	l.start()
	for ticket := range wire.Ticket(8) {
		own := string(rune('1'+ticket)) + "\n"
		if got := l.files(l.expect(ticket+1, wire.EventSucceeded, ""))["stdout"]; got != own+own {
			t.Errorf("task %d read %q", ticket+1, got)
		}
	}
}

func TestNothingThatATaskLeavesReachesTheNext(t *testing.T) {
	t.Parallel()
	for _, leave := range []string{
		`touch litter data/litter .hidden; mkdir -p deep/er; chmod 0 deep`,
		`rm data/file`, `rm -r data`, `chmod 700 data`, `chmod 500 .`, `chmod 500 ..`, `chmod u+x data/file`,
		`mv data ../moved; ln -s ../moved data`, `rm link; ln -s data link`,
		`here=$PWD; cd ..; rm -r "$here"; ln -s "$HOME" "$here"`,
	} {
		t.Run(leave, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, script(`find . -exec ls -ld {} + | awk '{print $1, $9, $11}' | sort; ls .. | wc -l; touch ../new; rm ../new; `+leave))
			private := filepath.Join(l.mailbox(), "private")
			l.must(os.WriteFile(private, nil, 0o600))
			l.addInput("data/file", 0o644, "")
			l.addArchive(tar.Header{Typeflag: tar.TypeSymlink, Name: "link", Linkname: "data/file"})
			l.feedTasks(2)
			l.start()
			first, second := l.files(l.outcome(1))["stdout"], l.files(l.outcome(2))["stdout"]
			if first != second || !strings.Contains(first, "./link data/file") {
				t.Errorf("the first task found\n%s\nand the second\n%s", first, second)
			}
			_, err := os.Stat(private)
			l.must(err)
		})
	}
}

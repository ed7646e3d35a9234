package worker_test

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/tree"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// entries describes an event's files, by path: the content, "/" for a folder, or "-> target".
func (l *lease) entries(event wire.Event) map[string]string {
	l.Helper()
	l.must(tree.Check(event.Files))
	entries := l.files(event)
	for _, file := range event.Files {
		if file.Folder {
			entries[file.Path] = "/"
		} else if file.Link != "" {
			entries[file.Path] = "-> " + file.Link
		}
	}
	return entries
}

func TestWhatComesBack(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	for name, test := range map[string]struct {
		script  string
		outputs []string
		want    files
		// reason is that of a failure, and note a part of stderr.
		reason, note string
	}{
		"all that is new or changed, by default": {
			script: `printf r > result.dat; mkdir -p d/e; printf h > .hidden; rm input; printf changed > input`,
			want:   files{"result.dat": "r", "d/e": "/", ".hidden": "h", "input": "changed"},
		},
		"no unchanged input":        {script: `cat input`, want: files{"stdout": "in"}},
		"nothing for an empty list": {script: `printf r > result.dat`, outputs: []string{}, want: files{}},
		"all after a typo": {
			script: `printf r > result.dat; printf l > log`, outputs: []string{"reslt.dat"},
			want: files{"result.dat": "r", "log": "l"}, reason: `no output that matches "reslt.dat"; it made "log", "result.dat"`,
		},
		"all after a failure": {script: `printf c > core; exit 3`, outputs: []string{}, want: files{"core": "c"}, reason: "exit code 3"},
		"all after a bad result": {
			script: `printf a > a; printf b > b; echo no > "$GRIDBROKER_RESULT"`, outputs: []string{"a"},
			want: files{"a": "a", "b": "b"}, reason: "not one JSON object",
		},
		"the small files of a failure": {
			script: `printf l > log; dd if=/dev/null of=huge bs=1048576 seek=1025 2>/dev/null; exit 1`, outputs: []string{"log"},
			want: files{"log": "l"}, reason: "exit code 1", note: `"huge" did not come back: it is past the limit`,
		},
		"patterns": {
			script:  `mkdir -p a/b/c; ln -s .. a/b/up; for f in qc.zip qc.html qc.txt 'run[1].txt' x.log a/b/c/y.log; do : > "$f"; done`,
			outputs: []string{"*.{zip,html}", "run[1].txt", "**/*.log"},
			want:    files{"qc.zip": "", "qc.html": "", "run[1].txt": "", "x.log": "", "a/b/c/y.log": ""},
		},
		"links as they were made": {
			script: `mkdir d; printf f > d/f; ln -s ./d/f a; ln -s a b; ln -s .. d/up; ln -s later dangling; ln -s "$PWD/d/f" d/absolute`,
			want:   files{"d/f": "f", "a": "-> ./d/f", "b": "-> a", "d/up": "-> ..", "dangling": "-> later", "d/absolute": "-> f"},
		},
		"a copy for a link whose target stays behind": {
			script: `mkdir run; printf f > run/f; ln -s f run/g; ln -s run latest; ln -s input same`, outputs: []string{"latest", "same"},
			want: files{"latest/f": "f", "latest/g": "f", "same": "in"},
		},
		"a link that a pattern goes through": {
			script: `mkdir run; printf f > run/f; ln -s run latest`, outputs: []string{"*", "*/f"},
			want: files{"run/f": "f", "latest/f": "f"},
		},
		"no link to the outside": {script: `ln -s "$HOME/private" p; printf k > kept`, want: files{"kept": "k"}, note: `"p" did not come back`},
		"no link to an input":    {script: `ln -s input i`, want: files{}, note: `"i" did not come back`},
		"no pipe": {
			script: `mkdir d; mkfifo d/pipe; seq 5000 >&2`, outputs: []string{"d"},
			want: files{"d": "/"}, note: "5000\n\n[gridbroker: \"d/pipe\" did not come back",
		},
		"the rest when an output leads outside": {
			script: `ln -s "$HOME/private" a.bam; printf b > b.bam`, outputs: []string{"*.bam"},
			want: files{"b.bam": "b"}, reason: `"a.bam" is a link to`, note: `"a.bam" did not come back`,
		},
		"a file named as a stream": {
			script: `printf file > stdout; printf other > stdout.file; ln -s stdout l; printf stream`,
			want:   files{"stdout": "stream", "stdout.file": "other", "stdout.file%": "file", "l": "-> stdout.file%"}, note: `"stdout" came back as`,
		},
		"a name that is not UTF-8": {
			script: `d=$(printf 'caf\351'); mkdir "$d"; printf f > "$d/f.txt"`, outputs: []string{"*/*.txt"},
			want: files{"caf%E9/f.txt": "f"}, note: `came back as "caf%E9/f.txt"`,
		},
		"what the task made unreadable": {
			script: `mkdir -p d/e; printf f > d/e/f; chmod 0 d/e/f; chmod 400 d/e; chmod 0 d`, want: files{"d/e/f": "f"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, script(test.script, test.outputs...))
			l.addInput("input", 0o644, "in")
			l.must(os.WriteFile(l.mailbox()+"/private", []byte("private"), 0o600))
			kind := wire.EventSucceeded
			if test.reason != "" {
				kind = wire.EventFailed
			}
			got := l.entries(l.runOne(kind, test.reason))
			if stderr := got["stderr"]; !strings.Contains(stderr, test.note) || test.note == "" && stderr != "" {
				t.Errorf("stderr is %.300q, want %q", stderr, test.note)
			}
			delete(got, "stderr")
			if !maps.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestATaskPastItsWalltimeGetsItsFilesBack(t *testing.T) {
	t.Parallel()
	program := script(`trap 'exit 0' TERM; printf o > out; printf step > checkpoint; sleep 600 & wait`, "out")
	// It must have written its files by then, even on a crowded machine.
	program.Walltime = 8 * time.Second
	l := newLease(t, program)
	if got := l.files(l.runOne(wire.EventTimedOut, "walltime")); got["checkpoint"] != "step" {
		t.Errorf("got %q", got)
	}
}

func TestAValueInAnOutputPatternMatchesOnlyItself(t *testing.T) {
	t.Parallel()
	program := script(`for name in a b "$PARAM_name"; do : > "$name.txt"; done`, "{{name}}.{txt,log}")
	program.Parameters = []string{"name"}
	l := newLease(t, program)
	values := []string{"*", "{a,b}", "[ab]", `\a`, "?", "a,b"}
	for _, value := range values {
		l.feed([]string{value})
	}
	l.start()
	for i, value := range values {
		if got := l.files(l.expect(wire.Ticket(i+1), wire.EventSucceeded, "")); !maps.Equal(got, map[string]string{value + ".txt": ""}) {
			t.Errorf("%s matches %q", value, got)
		}
	}
}

package worker_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestOddCellsReachTheTaskAsTyped(t *testing.T) {
	t.Parallel()
	cells := []string{"a,b", `say "hi", it's`, "$(touch x) `id` $HOME", "two\nlines\r\n", "Besançon 東京", " padded\t", "{{index}}", "*", "-n", ""}
	for name, program := range map[string]wire.Program{
		"command": words("printf", "[%s]", "{{cell}}"),
		"script":  script(`printf '[%s]' "$PARAM_cell"`),
	} {
		t.Run(name, func(t *testing.T) {
			program.Parameters = []string{"Cell"}
			l := newLease(t, program)
			for _, cell := range cells {
				l.feed([]string{cell})
			}
			l.start()
			for i, cell := range cells {
				if got := l.files(l.expect(wire.Ticket(i+1), wire.EventSucceeded, ""))["stdout"]; got != "["+cell+"]" {
					t.Errorf("%q arrived as %q", cell, got)
				}
			}
		})
	}
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	common := []string{"HOME=/home/a", "USER=a", "LOGNAME=a", "LC_ALL=C", "GRIDBROKER_TOKEN=secret", "AWS_KEY=secret", "GRIDBROKER_TASK=99", "OMP_NUM_THREADS=64"}
	job := []string{"SLURM_NTASKS=12", "SLURM_ARRAY_TASK_ID=1", "SLURM_JWT=secret", "OAR_NODEFILE=/f", "HF_TOKEN=secret", "PGPASSWORD=secret", "SSH_AUTH_SOCK=/s"}
	ofSite := []string{"TMPDIR=/scratch", "LOCAL_SCRATCH=/local/7", "TOKENIZERS_PARALLELISM=no", "OMPI_MCA_plm_slurm_args=--external-launcher",
		"PRTE_MCA_plm_slurm_args=--external-launcher", "HYDRA_BOOTSTRAP=slurm", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=--external-launcher"}
	job = append(job, ofSite...)
	for name, test := range map[string]struct{ given, more []string }{
		"built-in": {given: job},
		"batch job": {
			given: append([]string{"SLURM_JOB_ID=7"}, job...),
			more: append(ofSite, "SLURM_JOB_ID=7", "OAR_NODEFILE=/f", "SLURM_NTASKS=1", "SLURM_NPROCS=1", "SLURM_NTASKS_PER_NODE=1",
				"SLURM_CPUS_PER_TASK=3", "SLURM_CPUS_ON_NODE=3", "SLURM_JOB_CPUS_PER_NODE=3", "SLURM_TASKS_PER_NODE=3"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLease(t, words("env"))
			l.contract.Terms.Program.Resources.Cores = 3
			l.wrapper = slices.Concat([]string{"env", "-i"}, common, test.given)
			got := strings.Split(strings.TrimSpace(l.files(l.runOne(wire.EventSucceeded, ""))["stdout"]), "\n")
			nodeFile := l.folder.Folder() + "/claim/nodes"
			want := append(test.more, "HOME=/home/a", "USER=a", "LOGNAME=a", "LC_ALL=C", "PATH=/usr/local/bin:/usr/bin:/bin", "OMP_NUM_THREADS=3",
				"GRIDBROKER_TASK=1", "GRIDBROKER_ATTEMPT=1", "GRIDBROKER_SITE=lyon", "GRIDBROKER_CORES=3",
				"GRIDBROKER_LEASE="+l.tag(), "GRIDBROKER_NODEFILE="+nodeFile, "GRIDBROKER_RESULT="+l.folder.Folder()+"/claim/slot-1/task-1.result")
			if test.more != nil {
				want = append(want, "SLURM_SUBMIT_DIR="+l.folder.Folder()+"/claim/slot-1/task-1")
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			host, _ := os.Hostname()
			if nodes, _ := os.ReadFile(nodeFile); string(nodes) != strings.Repeat(host+"\n", 3) {
				t.Errorf("the node file is %q", nodes)
			}
		})
	}
}

func TestFailuresSayWhy(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		program  wire.Program
		exitCode int
		reason   string
	}{
		{script(`echo first >&2; printf '10%%\rno such case \n\n' >&2; echo out; exit 3`), 3, "exit code 3: no such case"},
		{script(`exit 4`), 4, "exit code 4"},
		{script(`printf 'caf\351' >&2; exit 1`), 1, "exit code 1: caf\uFFFD"},
		{script(`kill -KILL $$`), 137, "exit code 137 (signal: killed)"},
		{script(`exit 5`, "missing"), 5, "exit code 5"},
		{words("no-such-program"), 127, `exit code 127: "no-such-program" is not found on the site's PATH`},
		{words("good"), 127, "write ./good"},
		{words("./absent"), 127, "list it under inputs"},
		{words("/no/such/program"), 127, "is not found on the site"},
		{words("./plain"), 126, "run chmod +x"},
		{words("./folder"), 126, "is a folder"},
		{words("./bare"), 126, "a script that starts with #!"},
		{words("./windows"), 126, "Windows line ends"},
		{words("./foreign"), 126, `the interpreter "/no/such/python"`},
		{words("echo", "a\x00b"), 126, "NUL"},
		{words("echo", strings.Repeat("x", 3<<20)), 126, "too long"},
	} {
		t.Run(test.reason, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, test.program)
			l.addInput("good", 0o755, "#!/bin/sh\n")
			l.addInput("plain", 0o644, "#!/bin/sh\n")
			l.addInput("folder/file", 0o644, "")
			l.addInput("bare", 0o755, "echo\n")
			l.addInput("windows", 0o755, "#!/bin/sh\r\necho\r\n")
			l.addInput("foreign", 0o755, "#! /no/such/python\n")
			if event := l.runOne(wire.EventFailed, test.reason); event.ExitCode != test.exitCode {
				t.Errorf("the exit code is %d, want %d", event.ExitCode, test.exitCode)
			}
		})
	}
}

// large is the content of an input that does not travel inside a message.
func large(start string) string { return start + strings.Repeat("#", 1<<20) + "\n" }

func TestEachTaskHasAFreshFolderWithReadOnlyInputs(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`
		find . | sort | tr '\n' ' '
		ls -ld big big.sh data/small empty run | cut -c1-10 | tr '\n' ' '
		./run; ./big.sh; cat data/small
		chmod u+w data/small; echo spoilt > data/small; rm -f big; mkdir -p litter/deep; chmod 0 litter`))
	l.wrapper = []string{"sh", "-c", `umask 077; exec "$@"`, "sh"}
	l.addInput("big", 0o644, large(""))
	l.addInput("big.sh", 0o750, large("#!/bin/sh\nprintf 'big '\n"))
	l.addInput("data/small", 0o664, "small")
	l.addInput("run", 0o755, "#!/bin/sh\nprintf 'run '\n")
	program := &l.contract.Terms.Program
	program.Inputs = append(program.Inputs, api.Input{Path: "empty", Mode: fs.ModeDir | 0o750})
	l.feedTasks(2)
	l.start()
	const want = ". ./big ./big.sh ./data ./data/small ./empty ./run -r--r--r-- -r-xr-x--- -r--r--r-- drwxr-x--- -r-xr-xr-x run big small"
	for ticket := range wire.Ticket(2) {
		if got := l.files(l.expect(ticket+1, wire.EventSucceeded, ""))["stdout"]; got != want {
			t.Errorf("task %d printed\n%s, want\n%s", ticket+1, got, want)
		}
	}
}

func TestACopiedProgramIsNeverBusy(t *testing.T) {
	t.Parallel()
	const tasks = 400
	l := newLease(t, words("./run"))
	l.contract.Terms.Slots = 8
	l.addInput("run", 0o755, "#!/bin/sh\nexit\n"+strings.Repeat("#", 200<<10))
	l.feedTasks(tasks)
	l.start()
	for ticket := range wire.Ticket(tasks) {
		l.expect(ticket+1, wire.EventSucceeded, "")
	}
}

func TestAMissingInputIsTheSitesFault(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("true"))
	l.contract.Terms.Program.Inputs = []api.Input{{Path: "data", Mode: 0o644, Checksum: strings.Repeat("0", 64)}}
	l.feedTasks(1)
	l.start()
	l.expectEnd(wire.EndSiteFault, "input data")
	if len(l.journal.Events) > 0 {
		t.Errorf("it did %+v", l.journal.Events)
	}
}

func TestOutputs(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`
		printf a > a.json; printf no > a.txt; : > empty.json; ln -s a.txt link.json
		mkdir -p plots/deep runs/1 nothing; printf p > plots/deep/p.png; printf r > runs/1/log; mkfifo runs/pipe
		head -c 8192 /dev/zero > edge; head -c 8193 /dev/zero > over; chmod +x over`,
		"*.json", "a.json", "plots", "nothing", "runs/*/log", "edge", "over", "named"))
	l.addInput("config.json", 0o644, "an input")
	l.addInput("named", 0o644, "asked for")
	event := l.runOne(wire.EventSucceeded, "")
	want := map[string]string{
		"a.json": "a", "empty.json": "", "link.json": "no", "plots/deep/p.png": "p", "runs/1/log": "r", "named": "asked for", "nothing": "",
		"edge": string(make([]byte, 8192)), "over": string(make([]byte, 8193)),
	}
	if got := l.files(event); !maps.Equal(got, want) || len(event.Files) != len(want) {
		t.Errorf("got %.20q", got)
	}
	for _, file := range event.Files {
		if isOver := file.Path == "over"; (file.Checksum != "") != isOver || file.Executable != isOver {
			t.Errorf("%s has the checksum %q, and is executable: %t", file.Path, file.Checksum, file.Executable)
		}
	}
}

func TestManySmallOutputsMakeNoHugeEvent(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`head -c 1100000 /dev/zero | split -b 8000 - part-`, "part-*"))
	event, inline := l.runOne(wire.EventSucceeded, ""), 0
	for _, file := range event.Files {
		inline += len(file.Content)
	}
	if files := l.files(event); len(files) != 138 || inline > 1<<20 {
		t.Errorf("%d files, with %d bytes inline", len(files), inline)
	}
}

func TestBadOutputsFailOnlyTheirTask(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ script, pattern, reason string }{
		{`touch a.txt`, "*.json", `no output that matches "*.json"`},
		{`true`, "in*", "no output that matches"},
		{`ln -s "$HOME/private" out`, "out", "is a link to"},
		{`ln -s ../../contract out`, "out", "is a link to"},
		{`mkdir out; ln -s "$HOME" out/home`, "out", "is a link to"},
		{`ln -s "$HOME" out`, "out/*", "no output that matches"},
		{`ln -s nowhere out`, "out", "is a link to"},
		{`ln -s out out`, "out", "is a link to"},
		{`ln -s . out`, "out", "a folder that holds it"},
		{`mkfifo out`, "out", "no output that matches"},
		{`here=$PWD; cd ..; rm -rf "$here"; ln -s "$HOME" "$here"`, "*", "no output that matches"},
		{`dd if=/dev/null of=out bs=1048576 seek=65537 2>/dev/null`, "out", "limit of 64 GiB"},
		{`i=0; while [ $((i+=1)) -le 10001 ]; do : > $i; done`, "*", "limit of 10,000 files"},
	} {
		t.Run(test.script, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, script(`[ $GRIDBROKER_TASK = 1 ] || exit 9; `+test.script, test.pattern))
			l.addInput("input", 0o644, "")
			private := l.mailbox() + "/private"
			l.must(os.WriteFile(private, []byte("private"), 0o600))
			for name, content := range l.entries(l.runOne(wire.EventFailed, test.reason)) {
				if content == "private" || strings.Contains(name, "private") {
					t.Errorf("it kept %s", name)
				}
			}
			l.feedTasks(1)
			l.expect(2, wire.EventFailed, "exit code 9")
			_, err := os.Stat(private)
			l.must(err)
		})
	}
}

func TestAFailedTaskKeepsTheOutputsThatItHas(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`printf step > log; exit 1`, "result", "log"))
	if got := l.files(l.runOne(wire.EventFailed, "exit code 1")); got["log"] != "step" {
		t.Errorf("got %q", got)
	}
}

func TestLongStreamsAreWhole(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`seq 50000; seq 50000 >&2; echo end > /dev/stdout`))
	var numbers strings.Builder
	for i := range 50000 {
		fmt.Fprintln(&numbers, i+1)
	}
	if got := l.files(l.runOne(wire.EventSucceeded, "")); got["stdout"] != numbers.String()+"end\n" || got["stderr"] != numbers.String() {
		t.Errorf("got %d and %d bytes of %d", len(got["stdout"]), len(got["stderr"]), numbers.Len())
	}
}

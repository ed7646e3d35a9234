package worker_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// TestMain lets the test binary stand in for gridbroker.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	if err := worker.Main(context.Background(), os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// lease plays the agent of one lease, whose worker is a real process.
type lease struct {
	testing.TB
	root     string
	spool    *spool.Spool
	contract record.Contract
	folder   *spool.Lease
	// environment is added to the job's, and wrapper put before its command.
	environment, wrapper []string

	job     *exec.Cmd
	output  bytes.Buffer
	journal record.Journal
}

func newLease(t testing.TB, program wire.Program) *lease { return newLeaseIn(t, t.TempDir(), program) }

func newLeaseIn(t testing.TB, root string, program wire.Program) *lease {
	l := &lease{TB: t, root: root, contract: record.Contract{
		Site: "lyon", StartBy: time.Now().Add(time.Hour), Patience: time.Hour,
		Terms: wire.Terms{Slots: 1, Paid: time.Hour, Program: program},
	}}
	var err error
	l.spool, err = spool.Open(root)
	l.must(err)
	return l
}

func script(text string, outputs ...string) wire.Program {
	return wire.Program{Script: text, Outputs: outputs}
}

func words(command ...string) wire.Program { return wire.Program{Command: command} }

func (l *lease) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lease) addInput(path string, mode fs.FileMode, content string) api.Input {
	sum := sha256.Sum256([]byte(content))
	input := api.Input{Path: path, Mode: mode, Size: units.Bytes(len(content)), Checksum: hex.EncodeToString(sum[:])}
	l.must(l.spool.PutInput(input.Checksum, 0, strings.NewReader(content)))
	l.contract.Terms.Program.Inputs = append(l.contract.Terms.Program.Inputs, input)
	return input
}

func (l *lease) create() {
	if l.folder == nil {
		var err error
		l.folder, err = l.spool.Create(wire.Tag(strings.ToLower(rand.Text())), l.contract)
		l.must(err)
	}
}

func (l *lease) tag() string { return string(l.folder.Tag()) }

// feed adds a task for each list of values.
func (l *lease) feed(values ...[]string) {
	l.create()
	var feed record.Feed
	for i, row := range values {
		ticket := l.folder.Fed().Ticket + wire.Ticket(i+1)
		feed.Tasks = append(feed.Tasks, wire.Task{Ticket: ticket, Index: int(ticket), Attempt: 1, Values: row})
	}
	l.must(l.folder.Feed(feed))
}

func (l *lease) feedTasks(count int) { l.feed(make([][]string, count)...) }

func (l *lease) command() *exec.Cmd {
	self, err := os.Executable()
	l.must(err)
	args := append(append(l.wrapper, self), worker.Args(l.folder.Folder())...)
	job := exec.Command(args[0], args[1:]...)
	job.Env = append(append(os.Environ(), process.LeaseVariable+"="+l.tag()), l.environment...)
	job.WaitDelay = time.Minute
	return job
}

func (l *lease) start() {
	l.create()
	l.job = l.command()
	l.job.Stderr = &l.output
	l.must(l.job.Start())
	l.Cleanup(func() {
		l.must(process.Kill(l.tag()))
		_ = l.job.Wait()
	})
}

// await polls for a condition, for far longer than any load could need.
func (l *lease) await(what string, done func() bool) {
	l.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting for %s; the journal is %+v", what, l.journal)
		}
	}
}

func (l *lease) read() {
	events := l.journal.Events
	var err error
	l.journal, err = l.folder.ReadJournal(1 << 30)
	l.must(err)
	l.journal.Events = append(events, l.journal.Events...)
}

// outcome waits for what became of a ticket.
func (l *lease) outcome(ticket wire.Ticket) (found wire.Event) {
	l.Helper()
	l.await(fmt.Sprint("the outcome of ticket ", ticket), func() bool {
		l.read()
		for _, event := range l.journal.Events {
			if event.Ticket == ticket && event.Kind != wire.EventStarted {
				found = event
				return true
			}
		}
		if l.journal.End != nil {
			l.Fatalf("the lease ended as %+v, with no outcome for ticket %d", *l.journal.End, ticket)
		}
		return false
	})
	return found
}

// expect checks the kind of a ticket's outcome, and a part of its reason.
func (l *lease) expect(ticket wire.Ticket, kind wire.EventKind, reason string) wire.Event {
	l.Helper()
	event := l.outcome(ticket)
	if event.Kind != kind || !strings.Contains(event.Reason, reason) {
		l.Fatalf("ticket %d is %s (%q), want %s (%q)", ticket, event.Kind, event.Reason, kind, reason)
	}
	return event
}

// runOne starts the worker with one task, and checks its outcome.
func (l *lease) runOne(kind wire.EventKind, reason string) wire.Event {
	l.Helper()
	l.feedTasks(1)
	l.start()
	return l.expect(1, kind, reason)
}

// expectEnd waits for the job to end, and checks its last word and that it left no process.
func (l *lease) expectEnd(cause wire.Cause, detail string) {
	l.Helper()
	_ = l.job.Wait()
	l.read()
	if end := l.journal.End; end == nil || end.Cause != cause || !strings.Contains(end.Detail, detail) {
		l.Fatalf("the end is %+v, want %s (%q); the job printed %q", end, cause, detail, &l.output)
	}
	l.await("the last process to end", func() bool { return !l.hasProcesses() })
}

func (l *lease) hasProcesses() bool {
	alive, err := process.Alive([]string{l.tag()})
	l.must(err)
	return len(alive) > 0
}

// files gives the content of an event's files, by path.
func (l *lease) files(event wire.Event) map[string]string {
	l.Helper()
	contents := map[string]string{}
	for _, file := range event.Files {
		content := file.Content
		if file.Checksum != "" {
			stored, err := l.folder.OpenFile(file.Checksum)
			l.must(err)
			content, err = io.ReadAll(stored)
			l.must(err)
			l.must(stored.Close())
			if sum := sha256.Sum256(content); hex.EncodeToString(sum[:]) != file.Checksum {
				l.Errorf("%s does not match its checksum", file.Path)
			}
		}
		if len(content) != int(file.Size) {
			l.Errorf("%s has %d bytes, but a size of %d", file.Path, len(content), file.Size)
		}
		contents[file.Path] = string(content)
	}
	return contents
}

// mailbox gives tasks a folder, as their $HOME, in which to leave word for the test.
func (l *lease) mailbox() string {
	folder := l.TempDir()
	l.environment = append(l.environment, "HOME="+folder)
	return folder
}

// awaitLine waits for a task to write a whole line in a file.
func (l *lease) awaitLine(folder, name string) string {
	l.Helper()
	var content []byte
	l.await("the file "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(folder, name))
		return bytes.HasSuffix(content, []byte("\n"))
	})
	return strings.TrimSpace(string(content))
}

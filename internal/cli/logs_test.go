package cli

import (
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestLogsOfOneTaskAreRaw(t *testing.T) {
	b := newBroker(t)
	b.tasks[0].Files = append(b.tasks[0].Files, task(1, api.TaskDone, "stderr", "\x1b[1m").Files...)
	if got := b.run(t, 0, "logs 7 1"); got != (outcome{"one", "\x1b[1m"}) {
		t.Fatalf("got %q", got)
	}
}

func TestLogsOfFailedTasks(t *testing.T) {
	b := newBroker(t)
	b.tasks[1] = task(2, api.TaskFailed, "stderr", "no luck")
	want := "==> task 2 (n=v) failed: exit code 4\n==> task 2 (n=v) stderr\nno luck\n"
	if got := b.run(t, 0, "logs 7 --failed").stdout; got != want {
		t.Fatalf("got %q", got)
	}
}

func TestFollowPrintsEachTaskOnceAsItEnds(t *testing.T) {
	b := newBroker(t)
	b.status.State, b.status.Tasks.Done, b.tasks[0].State = api.Running, 1, api.TaskRunning
	b.before = func(request string) error {
		if request == "GET /applications/7" && len(b.requests) > 1 {
			b.status.State, b.status.Tasks.Done, b.tasks[0].State = api.Done, 2, api.TaskDone
		}
		return nil
	}
	got := oneDocument[[]struct{ Stdout string }](t, b.run(t, 0, "logs 7 --follow --json").stdout)
	if len(got) != 2 || got[0].Stdout != "two\n" || got[1].Stdout != "one" {
		t.Fatalf("got %q", got)
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestAPagerMayQuit(t *testing.T) {
	for _, line := range []string{"logs 7", "logs 7 1", "logs 7 --json", "status", "receipt 7", "quote app.yaml"} {
		b, writes := newBroker(t), 0
		pager := writerFunc(func([]byte) (int, error) {
			writes++
			return 0, syscall.EPIPE
		})
		c := &cli{Streams: Streams{Stdout: pager, Stderr: pager}, open: b.open, now: testNow}
		if err := c.execute(t.Context(), strings.Fields(line)); err != nil || writes == 0 {
			t.Errorf("%q: %v after %d writes", line, err, writes)
		}
	}
}

package builtin

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// untilReleased is a script that runs until release is called.
const untilReleased = "until [ -e released ]; do sleep 0.02; done"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll.Until(t, what, 5*time.Millisecond, holds)
}

// newDriver gives a driver of so many nodes of one core.
func newDriver(t *testing.T, nodes int) *Driver {
	d, err := New(sites.Site{Name: "s", Clusters: []sites.Cluster{{Name: "c", Nodes: nodes, CoresPerNode: 1}}})
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

func newJob(t *testing.T, script string) agent.Job {
	folder, tag := t.TempDir(), "test-"+strings.ToLower(rand.Text())
	t.Cleanup(func() { must(t, process.Kill(tag)) })
	return agent.Job{
		Tag: tag, Cluster: "c", Resources: units.Resources{Cores: 1}, Walltime: time.Hour,
		Command: []string{"sh", "-c", script}, Folder: folder, Output: filepath.Join(folder, "output"),
	}
}

func submit(t *testing.T, d *Driver, script string) agent.Job {
	job := newJob(t, script)
	must(t, d.Submit(t.Context(), job))
	return job
}

func release(t *testing.T, job agent.Job) {
	must(t, os.WriteFile(filepath.Join(job.Folder, "released"), nil, 0o600))
}

func await(t *testing.T, d *Driver, job agent.Job, state agent.JobState) agent.JobStatus {
	t.Helper()
	var statuses []agent.JobStatus
	eventually(t, "the job is "+string(state), func() bool {
		var err error
		statuses, err = d.List(t.Context(), []agent.Job{job})
		must(t, err)
		return len(statuses) == 1 && statuses[0].State == state
	})
	if state == agent.JobEnded && hasProcess(t, job) {
		t.Error("a job has ended, and left a process")
	}
	return statuses[0]
}

func hasProcess(t *testing.T, job agent.Job) bool {
	alive, err := process.Alive([]string{job.Tag})
	must(t, err)
	return len(alive) > 0
}

func output(job agent.Job) string {
	text, _ := os.ReadFile(job.Output)
	return string(text)
}

func TestNodesHaveTheHostsMemoryByDefault(t *testing.T) {
	memory, err := process.HostMemory()
	must(t, err)
	got, err := newDriver(t, 3).Describe(t.Context())
	must(t, err)
	if len(got) != 1 || len(got[0].Nodes) != 3 || got[0].NodeSize != (units.Resources{Cores: 1, Memory: memory}) {
		t.Errorf("the site has %+v", got)
	}
}

func TestAJobGetsNoSecret(t *testing.T) {
	t.Setenv("GRIDBROKER_TOKEN", "secret")
	t.Setenv("LC_PAPER", "C")
	d := newDriver(t, 1)
	job := submit(t, d, "env >&2; exit 3")
	if status := await(t, d, job, agent.JobEnded); !strings.Contains(status.Reason, "exit status 3") {
		t.Errorf("it ended as %+v", status)
	}
	if text := output(job); strings.Contains(text, "TOKEN") || !strings.Contains(text, "LC_PAPER=C\n") || !strings.Contains(text, "PATH="+os.Getenv("PATH")) {
		t.Errorf("its environment is:\n%s", text)
	}
}

func TestAQueuedJobStartsWithNoFurtherCall(t *testing.T) {
	d := newDriver(t, 1)
	first := submit(t, d, untilReleased)
	broken := newJob(t, "")
	broken.Command = []string{filepath.Join(broken.Folder, "missing")}
	must(t, d.Submit(t.Context(), broken))
	cancelled, last := submit(t, d, "echo ran"), submit(t, d, "echo ran")
	must(t, d.Cancel(t.Context(), await(t, d, cancelled, agent.JobQueued)))
	release(t, first)
	eventually(t, "the last job runs", func() bool { return output(last) == "ran\n" })
	if status := await(t, d, broken, agent.JobEnded); !strings.Contains(status.Reason, "could not be started") || output(cancelled) != "" {
		t.Errorf("the broken job is %+v, and the cancelled one printed %q", status, output(cancelled))
	}
}

func TestCancelAndWalltimeKillEveryProcess(t *testing.T) {
	d := newDriver(t, 2)
	job := submit(t, d, "sleep 600 & sleep 600")
	must(t, d.Cancel(t.Context(), await(t, d, job, agent.JobRunning)))
	if status := await(t, d, job, agent.JobEnded); status.Reason != "it was cancelled" {
		t.Errorf("it ended as %+v", status)
	}
	job = newJob(t, "sleep 600 & sleep 600")
	job.Walltime = time.Millisecond
	must(t, d.Submit(t.Context(), job))
	if status := await(t, d, job, agent.JobEnded); !strings.Contains(status.Reason, "walltime") {
		t.Errorf("it ended as %+v", status)
	}
}

func TestAWorkerThatOutlivesItsKeeperIsLeftToFinish(t *testing.T) {
	d := newDriver(t, 1)
	job := submit(t, d, "("+untilReleased+"; echo finished) & kill -9 $$")
	eventually(t, "the keeper is reaped", func() bool {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		return d.running[job.Tag].orphan
	})
	await(t, d, job, agent.JobRunning)
	release(t, job)
	await(t, d, job, agent.JobEnded)
	if output(job) != "finished\n" {
		t.Errorf("it printed %q", output(job))
	}
}

func TestStraysAreKilled(t *testing.T) {
	d := newDriver(t, 1)
	await(t, d, submit(t, d, process.TaskVariable+"=1 sleep 600 &"), agent.JobEnded)
}

func TestALaterDriverFindsRunningJobsOnTheirNodes(t *testing.T) {
	earlier := newDriver(t, 2)
	gone, running, queued := submit(t, earlier, untilReleased), submit(t, earlier, untilReleased), submit(t, earlier, untilReleased)
	earlier.Close()
	release(t, gone)
	await(t, earlier, gone, agent.JobEnded)

	d := newDriver(t, 2)
	got, err := d.List(t.Context(), []agent.Job{gone, running, queued})
	must(t, err)
	if len(got) != 1 || got[0].Tag != running.Tag || !slices.Equal(got[0].Nodes, []string{"c-2"}) {
		t.Fatalf("it finds %+v", got)
	}
	must(t, d.Submit(t.Context(), queued))
	last := submit(t, d, untilReleased)
	await(t, d, last, agent.JobQueued)
	release(t, running)
	await(t, d, running, agent.JobEnded)
	await(t, d, last, agent.JobRunning)
}

func TestALaterDriverCancelsByTagAlone(t *testing.T) {
	earlier := newDriver(t, 2)
	job, other := agent.Job{Tag: submit(t, earlier, "sleep 600").Tag}, submit(t, earlier, "sleep 600")
	d := newDriver(t, 1)
	must(t, d.Cancel(t.Context(), await(t, d, job, agent.JobRunning)))
	await(t, d, job, agent.JobEnded)
	if !hasProcess(t, other) {
		t.Error("another job was killed too")
	}
}

func TestAParallelJobKeepsAllItsNodesUnderALaterDriver(t *testing.T) {
	earlier, wide := newDriver(t, 3), newJob(t, "echo $"+agent.HostsVariable+"; "+untilReleased)
	wide.Nodes = 2
	must(t, earlier.Submit(t.Context(), wide))
	eventually(t, "it is told its hosts", func() bool { return output(wide) == "localhost localhost\n" })
	earlier.Close()

	d := newDriver(t, 3)
	if got := await(t, d, wide, agent.JobRunning).Nodes; !slices.Equal(got, []string{"c-1", "c-2"}) {
		t.Fatalf("it is found on %q", got)
	}
	await(t, d, submit(t, d, untilReleased), agent.JobRunning)
	last := submit(t, d, untilReleased)
	await(t, d, last, agent.JobQueued)
	release(t, wide)
	await(t, d, wide, agent.JobEnded)
	await(t, d, last, agent.JobRunning)
}

package drivers_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// together runs subtests at once, however few the cores: they mostly wait.
func together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

func TestEveryDriver(t *testing.T) {
	t.Setenv("AGENT_SECRET", "hidden")
	t.Setenv("SBATCH_PARTITION", "closed")
	t.Setenv("SQUEUE_PARTITION", "closed")
	managers := map[string]sites.Manager{"builtin": sites.Builtin, "oar": sites.OAR, "slurm": sites.Slurm}
	together(t, managers, func(t *testing.T, manager sites.Manager) {
		site := realSite(t, manager, sites.Cluster{})
		together(t, map[string]func(*testing.T, sites.Site){
			"describes its nodes":             describesNodes,
			"runs the command as given":       runsCommand,
			"starts once on many nodes":       spansNodes,
			"finds and cancels after restart": cancelsAfterRestart,
			"refuses what cannot run":         refuses,
		}, func(t *testing.T, test func(*testing.T, sites.Site)) { test(t, site) })
	})
}

func describesNodes(t *testing.T, site sites.Site) {
	c := open(t, site).describe()
	if c.Cluster != "c" || len(c.Nodes) != 4 || c.NodeSize.Cores != 4 || c.StartDelay <= 0 {
		t.Errorf("described %+v", c)
	}
}

func runsCommand(t *testing.T, site sites.Site) {
	const awkward = "it's \"$(id)\" `id` \\ %j !a\n#SBATCH é"
	job := newJob(t, `printf '%s|%s|%s|' "$1" "$(pwd -P)" "$AGENT_SECRET"; echo stderr >&2; exit 3`, awkward)
	if err := os.WriteFile(job.Output, []byte("earlier|"), 0o600); err != nil {
		t.Fatal(err)
	}
	folder, err := filepath.EvalSymlinks(job.Folder)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := open(t, site).run(job), "earlier|"+awkward+"|"+folder+"||stderr\n"; got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}
}

func spansNodes(t *testing.T, site sites.Site) {
	d, job := open(t, site), newJob(t, `echo "$`+agent.HostsVariable+`"`)
	job.Nodes, job.Resources.Cores = 2, 2
	status := d.await(d.submit(job), agent.JobEnded)
	hosts := strings.Fields(output(job))
	if len(hosts) != 2 || strings.Count(output(job), "\n") != 1 {
		t.Fatalf("it printed %q", output(job))
	}
	slices.Sort(hosts)
	if site.Manager != sites.Builtin && !slices.Equal(hosts, slices.Sorted(slices.Values(status.Nodes))) {
		t.Errorf("it was told %v, and ran on %v", hosts, status.Nodes)
	}
}

func cancelsAfterRestart(t *testing.T, site sites.Site) {
	first := open(t, site)
	job, bystander := first.submit(newJob(t, "echo up; exec sleep 100")), first.submit(newJob(t, "exec sleep 100"))
	if !eventually(func() bool { return output(job) != "" }) {
		t.Fatalf("it did not start: %+v", first.list(job))
	}
	other := first.await(bystander, agent.JobRunning)

	second := open(t, site)
	if statuses := second.list(newJob(t, "never submitted")); len(statuses) != 0 {
		t.Errorf("listed %+v", statuses)
	}
	status := second.await(agent.Job{Tag: job.Tag}, agent.JobRunning)
	// An id that has passed to another job.
	second.cancel(agent.JobStatus{Tag: "test-gone", ID: other.ID})
	second.cancel(status)
	second.cancel(status)
	if ended := second.await(job, agent.JobEnded); ended.Reason != "it was cancelled" {
		t.Errorf("it ended as %+v", ended)
	}
	second.cancel(status)
	if statuses := first.list(bystander); len(statuses) != 1 || statuses[0].State != agent.JobRunning {
		t.Errorf("the other job is %+v", statuses)
	}
}

func refuses(t *testing.T, site sites.Site) {
	d := open(t, site)
	for name, spoil := range map[string]func(*agent.Job){
		"too many cores":  func(job *agent.Job) { job.Resources.Cores = 64 },
		"too many nodes":  func(job *agent.Job) { job.Nodes = 9 },
		"unknown cluster": func(job *agent.Job) { job.Cluster = "nowhere" },
	} {
		job := newJob(t, "true")
		spoil(&job)
		if err := d.Submit(t.Context(), job); !errors.Is(err, agent.ErrRefused) {
			t.Errorf("%s: got %v", name, err)
		}
		if statuses := d.list(job); len(statuses) != 0 {
			t.Errorf("%s: listed %+v", name, statuses)
		}
	}
}
